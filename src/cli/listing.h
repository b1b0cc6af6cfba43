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

/// On one line if `indent` is negative. It is all ASCII, so that no terminal finds a control code in it.
void print_json(const JsonTree& json, Output& output, int indent = 2);

/// For a report's lines, such as "revenue: incremental, ..." and "  note: ...".
void print_outcome(std::string_view text, Output& output);

}  // namespace lakelet::cli
