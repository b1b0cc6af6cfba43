#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.h"
#include "cli/failures.h"
#include "cli/listing.h"
#include "cli/text.h"
#include "lakelet/extensions.h"

namespace lakelet::cli {
namespace {

void print_report(const Report& report, const RunCommand& command, Output& output) {
  if (!command.json) {
    print_outcome(to_string(report), output);
  } else {
    // A watcher's reader takes one report a line.
    print_json(JsonTree::parse(to_json(report)), output, command.watch ? -1 : 2);
  }
  output.flush();
  for (const Failure& failure : report.failures) output.print_error(failure.message, failure.hint);
}

RefreshOptions refresh_options(const RunCommand& command, const Options& options) {
  RefreshOptions refresh = command.refresh;
  if (!command.spark) return refresh;
  if (!options.extensions || !options.extensions->connect_to_spark) {
    throw UnsupportedError("this lakelet command has no Python, which --spark needs",
                           R"(use the one that `pip install ".[spark]"` installs)");
  }
  refresh.run_tasks = options.extensions->connect_to_spark();
  return refresh;
}

ProjectRunOptions run_options(const RunCommand& command) {
  return {command.allow_drop, command.keep_going, command.dry_run, command.exclude, command.lake};
}

void watch(const RunCommand& command, const Options& options, Output& output) {
  const auto print_time = [&] {
    output.print_remark(readable_time(std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now())) +
                        " UTC");
  };
  const WatchOptions watching{.on_report =
                                  [&](const Report& report) {
                                    print_time();
                                    print_report(report, command, output);
                                  },
                              .on_error =
                                  [&](const LakeletError& error) {
                                    print_time();
                                    print_failure(error, command.json ? FailureFormat::json_line : FailureFormat::none,
                                                  output);
                                  },
                              .interval = std::chrono::milliseconds(std::llround(command.interval_seconds * 1000))};
  Options until_unread = options;
  until_unread.should_cancel = [&] { return options.should_cancel() || output.reader_gone(); };
  const RefreshOptions refresh = refresh_options(command, options);
  output.print_remark("Watching for changes. Ctrl-C stops.");
  watch_project(command.project, refresh, until_unread, watching, run_options(command));
  output.print_remark("Stopped.");
}

}  // namespace

ExitStatus execute(const RunCommand& command, const Options& options, Output& output) {
  if (command.watch) {
    watch(command, options, output);
    return ExitStatus::done;
  }
  const Report report = run_project(command.project, refresh_options(command, options), options, run_options(command));
  print_report(report, command, output);
  return report.failures.empty() ? ExitStatus::done : ExitStatus::failed;
}

ExitStatus execute(const TestCommand& command, const Options& options, Output& output) {
  const Report report = test_project(command.project, command.refresh, options, {.lake = command.lake});
  if (command.json) {
    print_json(JsonTree::parse(to_json(report)), output, 2);
  } else {
    for (const CheckReport& check : report.checks) print_outcome(to_string(check), output);
    for (const auto& [name, status, reason] : report.postponed)
      print_outcome(fmt::format("{}: not tested ({})", name, reason), output);
    if (report.checks.empty() && report.postponed.empty() && report.failures.empty())
      output.write("there is no check or test to run\n");
  }
  output.flush();
  for (const Failure& failure : report.failures) output.print_error(failure.message, failure.hint);
  const bool has_failed = std::ranges::any_of(report.checks, [](const CheckReport& check) {
    return check.failing_rows != 0 && check.on_fail == OnFail::error;
  });
  return has_failed || !report.failures.empty() ? ExitStatus::failed : ExitStatus::done;
}

}  // namespace lakelet::cli
