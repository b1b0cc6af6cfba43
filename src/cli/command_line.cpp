#include "cli/command_line.h"

#include <algorithm>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/failures.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "lakelet/error.h"

namespace lakelet::cli {
namespace {

template <class Chosen>
FailureFormat failure_format(const Chosen& command) {
  if constexpr (requires { command.format; }) {
    if (command.format == RowFormat::json) return FailureFormat::json;
  }
  if constexpr (requires { command.watch; }) {
    if (command.json && command.watch) return FailureFormat::json_line;
  }
  if constexpr (requires { command.json; }) {
    if (command.json) return FailureFormat::json;
  }
  return FailureFormat::none;
}

ExitStatus run(Invocation& invocation, const Host& host, Output& output) {
  invocation.options.should_cancel = [&] {
    output.progress().tick();
    return interrupted();
  };
  invocation.options.on_progress = [&](const std::string& activity) { output.progress().show(activity); };
  invocation.options.extensions = host.extensions;
  const ExitStatus status =
      std::visit([&](const auto& command) { return execute(command, invocation.options, output); }, invocation.command);
  output.flush();
  return status;
}

ExitStatus run_and_report_errors(const std::vector<std::string>& arguments, const Host& host) {
  Output output;
  // Arguments that cannot be parsed may still ask for JSON.
  FailureFormat format = std::ranges::count(arguments, "--json") > 0 ? FailureFormat::json : FailureFormat::none;
  try {
    Invocation invocation = parse_arguments(arguments);
    format = std::visit([](const auto& command) { return failure_format(command); }, invocation.command);
    return run(invocation, host, output);
  } catch (const UsageError& error) {
    print_failure(error, format, output);
    return ExitStatus::wrong_usage;
  } catch (const LakeletError& error) {
    print_failure(error, format, output);
  } catch (const std::bad_alloc&) {
    print_failure({"out of memory", "set a lower --memory-limit, so that work spills to disk sooner"}, format, output);
  } catch (const std::exception& error) {
    print_failure({error.what(), ""}, format, output);
  }
  if (terminated()) return ExitStatus::terminated;
  return interrupted() ? ExitStatus::interrupted : ExitStatus::failed;
}

}  // namespace

int run_command_line(const std::vector<std::string>& arguments, const Host& host) {
  handle_signals(host.on_interrupt);
  return static_cast<int>(run_and_report_errors(arguments, host));
}

}  // namespace lakelet::cli
