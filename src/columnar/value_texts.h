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

}  // namespace lakelet
