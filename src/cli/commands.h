// What each command does. A failure is thrown as a LakeletError.
#pragma once

#include <cstdint>

#include "cli/arguments.h"
#include "cli/terminal.h"
#include "lakelet/lakelet.h"

namespace lakelet::cli {

enum class ExitStatus : std::uint8_t { done = 0, failed = 1, wrong_usage = 2, interrupted = 130, terminated = 143 };

// init_command.cpp and run_command.cpp
ExitStatus execute(const InitCommand& command, const Options& options, Output& output);
ExitStatus execute(const RunCommand& command, const Options& options, Output& output);
ExitStatus execute(const TestCommand& command, const Options& options, Output& output);

// row_commands.cpp
ExitStatus execute(const SqlCommand& command, const Options& options, Output& output);
ExitStatus execute(const LoadCommand& command, const Options& options, Output& output);
ExitStatus execute(const ChangesCommand& command, const Options& options, Output& output);

// inspecting_commands.cpp
ExitStatus execute(const StatusCommand& command, const Options& options, Output& output);
ExitStatus execute(const LogCommand& command, const Options& options, Output& output);
ExitStatus execute(const ExplainCommand& command, const Options& options, Output& output);
ExitStatus execute(const VerifyCommand& command, const Options& options, Output& output);
ExitStatus execute(const CheckCommand& command, const Options& options, Output& output);
ExitStatus execute(const ReportCommand& command, const Options& options, Output& output);

// revision_commands.cpp
ExitStatus execute(const DiffCommand& command, const Options& options, Output& output);
ExitStatus execute(const RollbackCommand& command, const Options& options, Output& output);

// upkeep_commands.cpp
ExitStatus execute(const RefCommand& command, const Options& options, Output& output);
ExitStatus execute(const RestoreCommand& command, const Options& options, Output& output);
ExitStatus execute(const MaintainCommand& command, const Options& options, Output& output);
ExitStatus execute(const CollectCommand& command, const Options& options, Output& output);

inline ExitStatus execute(const PrintCommand& command, const Options& /*options*/, Output& output) {
  output.write(command.text);
  return ExitStatus::done;
}

/// With `start`, a missing lake is created by its first commit. `read` and `write` never create one.
enum class Access : std::uint8_t { read, write, start };

inline Lake open_lake(const LakeCommand& command, Options options, Access access) {
  options.create = options.create_lazily = access == Access::start;
  options.read_only = access == Access::read;
  const std::string place = locate_lake(command.lake);
  try {
    return open_located_lake(command.lake, options);
  } catch (const NotFoundError& error) {
    if (place == command.lake || options.branch != Options().branch) throw;
    throw NotFoundError(error.what(), "`lakelet run` creates a project's lake");
  }
}

}  // namespace lakelet::cli
