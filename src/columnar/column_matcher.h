// Fits a user's data to a table: by column name, and only by casts that lose nothing.
#pragma once

#include <optional>

#include "columnar/partial_rows.h"

namespace lakelet {

/// The field's default, or NULL, in its type. `context` needs an open transaction.
ExpressionPtr bind_default(ClientContext& context, const Field& field);

class ColumnMatcher {
 public:
  /// Refuses a column of `data` that `table` lacks. One that `data` or one of its rows lacks takes its default.
  /// `table_name` is for messages, and `context` needs an open transaction.
  ColumnMatcher(ClientContext& context, const Fields& data, Fields table, const std::string& table_name);

  /// Gives the rows in the table's columns, valid until the next call. Throws InvalidInputError for an unfit value.
  DataChunk& match(DataChunk& data);

 private:
  struct Source {
    std::optional<idx_t> column;
    bool has_offsets = false;
    /// The column's default. Null if no row needs it.
    ExpressionPtr default_value;
  };

  ClientContext& context_;
  Fields table_;
  std::vector<Source> sources_;
  Absences absences_;
  OwnedChunk matched_;
  std::uint64_t rows_done_ = 0;
};

}  // namespace lakelet
