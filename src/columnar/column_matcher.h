// Fits a user's data to a table: by column name, and only by casts that lose nothing.
#pragma once

#include <optional>

#include "columnar/field.h"

namespace lakelet {

/// The field's default, or NULL, in its type. `context` needs an open transaction.
ExpressionPtr bind_default(duckdb::ClientContext& context, const Field& field);

class ColumnMatcher {
 public:
  /// Refuses a column of `data` that `table` lacks. One that `data` lacks takes its default. `table_name` is for
  /// messages, and `context` needs an open transaction.
  ColumnMatcher(duckdb::ClientContext& context, const Fields& data, Fields table, const std::string& table_name);

  /// The table's columns, good until the next call. InvalidInputError names a value that does not fit.
  DataChunk& match(DataChunk& data);

 private:
  struct Source {
    std::optional<idx_t> column;
    ExpressionPtr default_value;
  };

  void cast(Vector& source, Vector& result, const Field& field, idx_t rows) const;

  duckdb::ClientContext& context_;
  Fields table_;
  std::vector<Source> sources_;
  OwnedChunk matched_;
  std::uint64_t rows_done_ = 0;
};

}  // namespace lakelet
