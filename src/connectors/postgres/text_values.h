// Turns the text in which the server sends values into columns. A value is kept exactly, or it is refused.
#pragma once

#include "base/bytes.h"
#include "columnar/field.h"

namespace lakelet::postgres {

/// Whether `TextRows` can fill a column of that type.
bool is_readable_from_text(const LogicalType& type);

/// Gathers rows until there are enough for a chunk.
class TextRows {
 public:
  explicit TextRows(Fields fields);

  /// Each column of a row must be set once. `set` throws InvalidInputError for a value that its type cannot hold.
  void set(idx_t column, ByteView text);
  void set_null(idx_t column) { FlatVector::SetNull(start().data[column], rows_, true); }
  void end_row() { ++rows_; }

  idx_t size() const { return rows_; }
  bool full() const { return rows_ == chunk_rows || bytes_ >= most_bytes; }
  /// Hands over the rows, which are good until the next value is set.
  DataChunk& take();

 private:
  static constexpr std::size_t most_bytes = 4 << 20;

  DataChunk& start() {
    if (std::exchange(is_taken_, false)) chunk_.Reset();
    return chunk_;
  }

  Fields fields_;
  OwnedChunk chunk_;
  idx_t rows_ = 0;
  std::size_t bytes_ = 0;
  bool is_taken_ = false;
};

}  // namespace lakelet::postgres
