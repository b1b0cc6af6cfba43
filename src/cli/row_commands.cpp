// The commands that read and write rows.
#include <unistd.h>

#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/prompt.h"

namespace lakelet::cli {
namespace {

/// A mistyped path opens as a new, empty lake. Unless `text` stores something there, its answer would mislead.
Result sql_on_new_lake(Lake& lake, const std::string& text) {
  const std::string absence = "there is no lake at " + lake.uri();
  const std::string hint = "check the path, or start a lake there with CREATE TABLE or `lakelet run`";
  std::optional<Result> result;
  try {
    result = lake.sql(text);
  } catch (const CancelledError&) {
    throw;
  } catch (const AmbiguousCommitError&) {
    throw;
  } catch (const LakeletError& error) {
    if (lake.version() > 0) throw;
    const bool is_a_missing_name = dynamic_cast<const NotFoundError*>(&error) != nullptr;
    throw NotFoundError(absence + ", and none was started: " + error.what(), is_a_missing_name ? hint : error.hint());
  }
  if (lake.version() == 0 && result->is_query()) throw NotFoundError(absence, hint);
  return *result;
}

bool is_empty(const ChangePlan& plan) {
  const auto changes_rows = [](const FragmentChanges& one) {
    return !one.appended.empty() || !one.patched.empty() || !one.deleted.empty();
  };
  return std::ranges::none_of(plan.kept, changes_rows) && std::ranges::none_of(plan.added, changes_rows) &&
         std::ranges::none_of(plan.removed, changes_rows);
}

/// The version before its last change of rows, which compaction and renaming are not.
Table before_last_change(const Lake& lake, const Table& table) {
  for (const TableSnapshot& snapshot : table.snapshots()) {
    Table earlier = lake.table(table.name(), {.version = snapshot.version});
    if (!is_empty(table.plan_changes(earlier))) return earlier;
  }
  return table;
}

}  // namespace

ExitStatus execute(const SqlCommand& command, const Options& options, Output& output) {
  Lake lake = open_lake(command, options, Access::start);
  if (!command.text && isatty(STDIN_FILENO) != 0) {
    run_prompt(lake, command.format, output);
    return ExitStatus::done;
  }
  const std::string text = command.text ? *command.text : read_standard_input();
  output.progress().show("running the SQL");
  const Result result = lake.version() > 0 ? lake.sql(text) : sql_on_new_lake(lake, text);
  if (result.is_query()) print_rows(result, command.format, output);
  return ExitStatus::done;
}

ExitStatus execute(const LoadCommand& command, const Options& options, Output& output) {
  const LoadReport report =
      open_lake(command, options, Access::start).load(command.table, command.files, command.options);
  command.json ? print_json(JsonTree::parse(to_json(report)), output) : print_outcome(to_string(report), output);
  return ExitStatus::done;
}

ExitStatus execute(const ChangesCommand& command, const Options& options, Output& output) {
  const Lake lake = open_lake(command, options, Access::read);
  output.progress().show("reading the changes");
  const Table table = lake.table(command.table, {.version = command.until});
  const Table since =
      command.since ? lake.table(command.table, {.version = command.since}) : before_last_change(lake, table);
  if (!command.since && since == table) output.print_remark(table.name() + " has not changed since its oldest version");
  print_rows(table.changes_since(since), command.format, output);
  return ExitStatus::done;
}

}  // namespace lakelet::cli
