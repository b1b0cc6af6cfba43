#include "cli/commands.h"

#include "cli/row_formats.h"
#include "lakelet/lakelet.h"

namespace lakelet::cli {
namespace {

Lake open_for_reading(const std::string& place, Options options) {
  options.create = false;
  options.read_only = true;
  return open(locate_lake(place), std::move(options));
}

/// A mistyped path opens as a new, empty lake. Unless `text` stores something there, its answer would mislead.
Result sql_on_new_lake(Lake& lake, const std::string& text) {
  const std::string absence = "there is no lake at " + lake.uri();
  const std::string hint = "check the path, or start a lake there with CREATE TABLE or `lakelet run`";
  std::optional<Result> result;
  try {
    result = lake.sql(text);
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError& error) {
    if (lake.version() > 0) throw;
    const bool is_a_missing_name = dynamic_cast<const NotFoundError*>(&error) != nullptr;
    throw NotFoundError(absence + ", and none was started: " + error.what(), is_a_missing_name ? hint : error.hint());
  }
  if (lake.version() == 0 && result->is_query()) throw NotFoundError(absence, hint);
  return *result;
}

}  // namespace

ExitStatus execute(const RunCommand& command, const Options& options, Output& output) {
  const Report report = run_project(command.project, command.refresh, options);
  output.write_lines(command.json ? to_json(report) : to_string(report));
  output.flush();
  for (const Failure& failure : report.failures) print_error(failure.message, failure.hint);
  return report.failures.empty() ? ExitStatus::done : ExitStatus::failed;
}

ExitStatus execute(const SqlCommand& command, const Options& options, Output& output) {
  const std::string text = command.text ? *command.text : read_standard_input();
  Options lazy = options;
  lazy.create_lazily = true;
  Lake lake = open(locate_lake(command.lake), lazy);
  const Result result = lake.version() > 0 ? lake.sql(text) : sql_on_new_lake(lake, text);
  if (result.is_query()) print_rows(result, command.format, output);
  return ExitStatus::done;
}

ExitStatus execute(const ExplainCommand& command, const Options& options, Output& output) {
  output.write_lines(to_string(open_for_reading(command.lake, options).explain(command.view)));
  return ExitStatus::done;
}

ExitStatus execute(const VerifyCommand& command, const Options& options, Output& output) {
  const Verification verification = open_for_reading(command.lake, options).verify(command.views);
  output.write_lines(to_string(verification));
  for (const ViewVerification& view : verification.views) {
    if (!view.differences) continue;
    output.write("\nRows that " + view.name + " holds too often (_weight above 0) or lacks (below 0):\n");
    print_rows(*view.differences, RowFormat::table, output);
  }
  return verification.ok() ? ExitStatus::done : ExitStatus::failed;
}

ExitStatus execute(const PrintCommand& command, const Options& /*options*/, Output& output) {
  output.write(command.text);
  return ExitStatus::done;
}

}  // namespace lakelet::cli
