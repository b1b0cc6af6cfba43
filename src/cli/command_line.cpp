#include "cli/command_line.h"

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "lakelet/error.h"

namespace lakelet::cli {
namespace {

ExitStatus run(const std::vector<std::string>& arguments, const Host& host) {
  Invocation invocation = parse_arguments(arguments);
  invocation.options.should_cancel = interrupted;
  invocation.options.extensions = host.extensions;
  Output output;
  const ExitStatus status =
      std::visit([&](const auto& command) { return execute(command, invocation.options, output); }, invocation.command);
  output.flush();
  return status;
}

ExitStatus run_and_report_errors(const std::vector<std::string>& arguments, const Host& host) {
  try {
    return run(arguments, host);
  } catch (const UsageError& error) {
    print_error(error.what(), error.hint());
    return ExitStatus::wrong_usage;
  } catch (const LakeletError& error) {
    print_error(error.what(), error.hint());
  } catch (const std::bad_alloc&) {
    print_error("out of memory", "set a lower --memory-limit, so that work spills to disk sooner");
  } catch (const std::exception& error) {
    print_error(error.what(), "");
  }
  return interrupted() ? ExitStatus::interrupted : ExitStatus::failed;
}

}  // namespace

int run_command_line(const std::vector<std::string>& arguments, const Host& host) {
  handle_signals(host.on_interrupt);
  return static_cast<int>(run_and_report_errors(arguments, host));
}

}  // namespace lakelet::cli
