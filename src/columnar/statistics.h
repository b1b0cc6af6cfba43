// Bounds of a column's values. They only ever prune: after deletes they are loose, so they answer no query.
#pragma once

#include "base/bytes.h"
#include "columnar/duckdb.h"

namespace lakelet {

struct Statistics {
  std::uint64_t nulls = 0;
  /// In the row encoding, with NaN above all numbers. For text and blobs, the first eight bytes as an integer.
  /// Both are empty if every value is NULL.
  Bytes min;
  Bytes max;

  /// Whether a column of this type has any.
  static bool kept_for(const LogicalType& type);

  void add(Vector& column, idx_t rows);
  /// False only if no value within the bounds can pass.
  bool may_pass(const duckdb::TableFilter& filter, const LogicalType& type) const;
};

/// For a column that holds just this value. False only if it cannot pass.
bool value_may_pass(const duckdb::TableFilter& filter, const duckdb::Value& value);

}  // namespace lakelet
