// Spells a column's values as text, with nothing of them lost.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// The text of each row, or none where the row is NULL.
using ValueTexts = std::vector<std::optional<std::string>>;

/// Spells the values as a cast to VARCHAR does.
ValueTexts spell_as_sql(ClientContext& context, Vector& values, idx_t rows);

/// Spells the values as strict JSON (RFC 8259), unlike DuckDB's `to_json`. A number has all its digits. NaN and the
/// infinities are the strings "NaN", "Infinity" and "-Infinity", and a struct whose members have no names is an array.
ValueTexts spell_as_json(ClientContext& context, Vector& values, idx_t rows);

/// Cuts the text between two characters, and marks the cut with "...".
std::string cut_text(const std::string& text, std::size_t most_bytes);

/// Spells a value briefly and on one line, for a message.
std::string spell_briefly(ClientContext& context, const duckdb::Value& value);
/// The same with its column, as in "name = 'Ann'".
inline std::string describe_cell(ClientContext& context, const std::string& column, const duckdb::Value& value) {
  return column + " = " + spell_briefly(context, value);
}

}  // namespace lakelet
