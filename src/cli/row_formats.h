// Printing a result's rows as they are read.
#pragma once

#include <cstdint>

#include "cli/terminal.h"
#include "lakelet/result.h"

namespace lakelet::cli {

enum class RowFormat : std::uint8_t { table, csv, json, jsonl };

/// Stops early if nobody reads `output` any more.
void print_rows(const Result& result, RowFormat format, Output& output);

}  // namespace lakelet::cli
