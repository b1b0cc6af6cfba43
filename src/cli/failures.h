// Printing the error that ended a command.
#pragma once

#include <cstdint>

#include "cli/terminal.h"
#include "lakelet/error.h"

namespace lakelet::cli {

/// What standard output gets. A program that asked for JSON gets JSON also when the command fails.
enum class FailureFormat : std::uint8_t { none, json, json_line };

/// Prints the error on standard error. If it lists failures, they go to standard output as JSON, or else to standard
/// error in its place.
void print_failure(const LakeletError& error, FailureFormat format, Output& output);

}  // namespace lakelet::cli
