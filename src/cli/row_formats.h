// Printing a result's rows as they are read.
#pragma once

#include <cstdint>

#include "cli/terminal.h"
#include "lakelet/result.h"

namespace lakelet::cli {

enum class RowFormat : std::uint8_t { table, csv, json, jsonl };

void print_csv_header(const std::vector<Column>& columns, Output& output);
void print_csv_line(Result::TextRow row, Output& output);

/// Stops early if nobody reads `output` any more.
void print_rows(const Result& result, RowFormat format, Output& output);

}  // namespace lakelet::cli
