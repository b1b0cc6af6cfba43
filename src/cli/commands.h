// What each command does. A failure is thrown as a LakeletError.
#pragma once

#include <cstdint>

#include "cli/arguments.h"
#include "cli/terminal.h"

namespace lakelet::cli {

enum class ExitStatus : std::uint8_t { done = 0, failed = 1, wrong_usage = 2, interrupted = 130 };

ExitStatus execute(const RunCommand& command, const Options& options, Output& output);
ExitStatus execute(const SqlCommand& command, const Options& options, Output& output);
ExitStatus execute(const ExplainCommand& command, const Options& options, Output& output);
ExitStatus execute(const VerifyCommand& command, const Options& options, Output& output);
ExitStatus execute(const PrintCommand& command, const Options& options, Output& output);

}  // namespace lakelet::cli
