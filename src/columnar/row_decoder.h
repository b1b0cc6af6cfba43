// Turns the bytes of row_encoder.h back into values.
#pragma once

#include <array>

#include "base/bytes.h"
#include "columnar/duckdb.h"
#include "columnar/value_tags.h"

namespace lakelet {

/// Where the value that starts at `at` ends. It needs no type.
const char* skip_value(const char* at);

/// The first `count` values of an encoded row.
ByteView leading_values(ByteView row, std::size_t count);

/// Decodes `count` values that follow each other into a flat vector, from row `first` on, and moves `at` past them.
/// The bytes must lie in a ByteBuffer, since whole words are loaded.
void decode_values(const char*& at, Vector& column, idx_t first, idx_t count);

/// Decodes one value. It is too slow for a loop over rows.
duckdb::Value decode_value(ByteView value, const LogicalType& type);

/// Gathers encoded rows until there are enough to decode as one chunk.
class RowBuffer {
 public:
  explicit RowBuffer(const Types& types) : chunk_(types) {}

  /// Adds the encoded row that consists of `row` and then `rest`.
  void add(ByteView row, ByteView rest = {}) {
    starts_[rows_++] = static_cast<std::uint32_t>(bytes_.size());
    bytes_.append(row);
    bytes_.append(rest);
  }
  idx_t size() const { return rows_; }
  bool full() const { return rows_ == chunk_rows || bytes_.size() >= most_bytes; }

  /// Empties the buffer into a chunk that is good until the next call.
  DataChunk& decode();

 private:
  static constexpr std::size_t most_bytes = 4 << 20;

  ByteBuffer bytes_;
  std::array<std::uint32_t, chunk_rows> starts_{};
  idx_t rows_ = 0;
  OwnedChunk chunk_;
};

/// Spells an encoded row for a message, as a user would write it, such as (7, 'north').
std::string describe_row(ByteView row, const Types& types);

}  // namespace lakelet
