// Bounds of a column's values. They only ever prune: after deletes they are loose, so they answer no query.
#pragma once

#include "base/bytes.h"
#include "columnar/duckdb.h"

namespace lakelet {

struct Statistics {
  std::uint64_t nulls = 0;
  /// The bounds in the row encoding, with NaN above all numbers. For text and blobs they are the first eight bytes, as
  /// an integer. Both are empty if every value is NULL.
  Bytes min;
  Bytes max;

  /// Whether statistics are kept for a column of this type.
  static bool kept_for(const LogicalType& type);

  void add(Vector& column, idx_t rows);
  /// Returns false only if no value within the bounds can pass the filter.
  bool may_pass(const duckdb::TableFilter& filter, const LogicalType& type) const;
};

/// Returns false only if `value` cannot pass the filter. It serves for a column that holds just that value.
bool value_may_pass(const duckdb::TableFilter& filter, const duckdb::Value& value);

}  // namespace lakelet
