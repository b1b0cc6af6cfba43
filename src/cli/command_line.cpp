#include "cli/command_line.h"

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/receipts.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "lakelet/error.h"

namespace lakelet::cli {
namespace {

ExitStatus run(const std::vector<std::string>& arguments, const Host& host, Output& output) {
  Invocation invocation = parse_arguments(arguments);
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
  try {
    return run(arguments, host, output);
  } catch (const UsageError& error) {
    output.print_error(error.what(), error.hint());
    return ExitStatus::wrong_usage;
  } catch (const LakeletError& error) {
    output.print_error(error.what(), hint_keeping_receipt(error));
  } catch (const std::bad_alloc&) {
    output.print_error("out of memory", "set a lower --memory-limit, so that work spills to disk sooner");
  } catch (const std::exception& error) {
    output.print_error(error.what(), "");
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
