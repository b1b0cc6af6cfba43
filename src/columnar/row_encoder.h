// Turns values and rows of any DuckDB type into bytes that compare as the values do.
#pragma once

#include <vector>

#include "base/bytes.h"
#include "base/checksum.h"
#include "columnar/duckdb.h"
#include "columnar/value_tags.h"

namespace lakelet {

enum class Equality : std::uint8_t {
  /// Keeps every bit, so the value can be decoded. For consolidating changes and for storage.
  exact,
  /// Values that SQL calls equal get the same bytes: all NaNs, 0.0 and -0.0, 30 days and 1 month. For keys.
  sql,
};

/// Whether `Equality::exact` and `Equality::sql` encode every value of the type alike.
bool has_one_equality(const LogicalType& type);

inline void encode_unsigned(std::uint64_t value, ByteBuffer& out) {
  char* at = out.room();
  if (value < 128) {
    *at = static_cast<char>(value_tag::small + value);
    out.advance(1);
    return;
  }
  const std::size_t size = (static_cast<std::size_t>(std::bit_width(value)) + 7) / 8;
  *at = static_cast<char>(value_tag::large + size);
  store_big_endian(value << (64 - 8 * size), at + 1);
  out.advance(1 + size);
}

inline void encode_signed(std::int64_t value, ByteBuffer& out) {
  const auto bits = static_cast<std::uint64_t>(value);
  if (value >= 0) {
    encode_unsigned(bits, out);
    return;
  }
  char* at = out.room();
  const std::size_t size = (static_cast<std::size_t>(std::bit_width(~bits | 1)) + 7) / 8;
  *at = static_cast<char>(value_tag::small - size);
  store_big_endian(bits << (64 - 8 * size), at + 1);
  out.advance(1 + size);
}

void encode_int128(Int128 value, ByteBuffer& out);
void encode_double(double value, ByteBuffer& out);

/// Encodes the values of one column of a chunk, which must outlive it.
class ValueEncoder {
 public:
  ValueEncoder(Vector& column, idx_t rows, Equality equality);

  bool may_have_null() const { return !format_.validity.AllValid(); }
  bool is_null(idx_t row) const { return !format_.validity.RowIsValid(format_.sel->get_index(row)); }

  void encode(idx_t row, ByteBuffer& out) const {
    const idx_t index = format_.sel->get_index(row);
    if (!format_.validity.RowIsValid(index)) {
      out.append_byte(value_tag::null);
    } else if (type_ == PhysicalType::INT64) {
      encode_signed(value<std::int64_t>(index), out);
    } else if (type_ == PhysicalType::INT32) {
      encode_signed(value<std::int32_t>(index), out);
    } else {
      encode_other(index, out);
    }
  }

 private:
  template <class T>
  const T& value(idx_t index) const {
    return reinterpret_cast<const T*>(format_.data)[index];
  }
  void encode_other(idx_t index, ByteBuffer& out) const;
  void encode_nested(idx_t index, ByteBuffer& out) const;

  duckdb::UnifiedVectorFormat format_;
  PhysicalType type_;
  Equality equality_;
  idx_t array_size_ = 0;
  std::vector<ValueEncoder> children_;
};

/// Encodes rows of a chunk. A row is its values, one after another.
class RowEncoder {
 public:
  RowEncoder() = default;
  /// Encodes the first `columns` columns.
  RowEncoder(DataChunk& chunk, idx_t columns, Equality equality) {
    for (idx_t i = 0; i < columns; ++i) add(chunk, i, equality);
  }
  /// Encodes those columns, in that order.
  RowEncoder(DataChunk& chunk, const std::vector<idx_t>& columns, Equality equality) {
    for (const idx_t column : columns) add(chunk, column, equality);
  }

  void add(DataChunk& chunk, idx_t column, Equality equality) {
    columns_.emplace_back(chunk.data[column], chunk.size(), equality);
  }
  const ValueEncoder& column(idx_t index) const { return columns_[index]; }

  void encode(idx_t row, ByteBuffer& out) const {
    for (const ValueEncoder& column : columns_) column.encode(row, out);
  }

 private:
  std::vector<ValueEncoder> columns_;
};

/// Adds up a checksum of each row, so that the result does not depend on their order.
Checksum sum_row_checksums(DataChunk& rows);

}  // namespace lakelet
