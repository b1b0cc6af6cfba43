// The part of `cast_exactly` that needs no recursion.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Casts, and returns the first row that would fail or change. Both vectors must be flat, and `result` new.
std::optional<idx_t> cast_scalars(ClientContext& context, Vector& source, Vector& result, idx_t rows);

/// Runs DuckDB's own cast, which may change values. Returns the first row that it cannot cast at all.
std::optional<idx_t> cast_lossily(ClientContext& context, Vector& source, Vector& result, idx_t rows);

/// The earlier of two rows, either of which may be none.
inline std::optional<idx_t> earlier_row(std::optional<idx_t> a, std::optional<idx_t> b) {
  return a && b ? std::min(a, b) : a ? a : b;
}

}  // namespace lakelet
