// Finds the values of a user's Arrow data that DuckDB's conversion would let through and a table must not take.
#pragma once

#include "columnar/duckdb.h"
#include "lakelet/arrow.h"

namespace lakelet {

/// Whether it has more levels of structs, lists, maps or dictionaries than `levels`.
bool is_nested_deeper(const ArrowSchema& type, unsigned levels);

/// The first row with nanoseconds, at any depth, in a type that DuckDB cuts to microseconds: a duration, an interval
/// or a timestamp with a time zone.
std::optional<idx_t> find_lost_nanoseconds(const ArrowSchema& type, const ArrowArray& values);

/// The first row with text, at any depth, that is not UTF-8. Parquet's writer takes any bytes, but its reader does not.
std::optional<idx_t> find_invalid_text(Vector& column, idx_t rows);

}  // namespace lakelet
