// Printing what a command found: as text for people, or as JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "cli/terminal.h"

namespace lakelet::cli {

using JsonTree = nlohmann::ordered_json;

template <class Value>
JsonTree or_null(const std::optional<Value>& value) {
  return value ? JsonTree(*value) : JsonTree();
}

/// Prints only ASCII, so that no terminal finds a control code in it. A negative `indent` puts it all on one line.
void print_json(const JsonTree& json, Output& output, int indent = 2);

/// Prints a report's lines, such as "revenue: incremental, ..." and "  note: ...".
void print_outcome(std::string_view text, Output& output);

}  // namespace lakelet::cli
