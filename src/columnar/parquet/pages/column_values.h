// One column's values for one row group, in the form in which Parquet stores them.
#pragma once

#include <span>

#include "columnar/parquet/pages/page.h"

namespace lakelet {

class ColumnValues {
 public:
  /// `type` must have a `page_type`, so it cannot be nested.
  explicit ColumnValues(LogicalType type);

  void append(Vector& column, idx_t rows);
  void clear();

  PageType type() const { return type_; }
  std::size_t size_bytes() const { return present_.size() + words_.size() + plain_.size(); }
  /// For each row, 0 if it is NULL and else 1.
  std::span<const std::uint16_t> present() const { return items<std::uint16_t>(present_); }
  /// The number of values that are not NULL. `words` and `plain` hold only those.
  std::size_t count() const { return words().size(); }

  /// The values' bits, if the type fits in a word. An int32 has its sign extended.
  std::span<const std::uint64_t> words() const { return items<std::uint64_t>(words_); }
  /// The values from `first` up to `end` in the encoding PLAIN, if the type does not fit in a word.
  ByteView plain(std::size_t first, std::size_t end) const {
    return {plain_.data() + end_of(first), plain_.data() + end_of(end)};
  }

  duckdb_parquet::Statistics statistics() const;

 private:
  template <class T>
  static std::span<const T> items(const ByteBuffer& bytes) {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
  std::size_t end_of(std::size_t count) const { return count == 0 ? 0 : words()[count - 1]; }

  LogicalType logical_type_;
  PageType type_;
  ByteBuffer present_;
  /// The values if they fit in a word, and otherwise where each ends in `plain_`.
  ByteBuffer words_;
  ByteBuffer plain_;
};

/// The bits of a 16-byte value's upper half in which Parquet differs from DuckDB, which orders a UUID as signed.
inline std::uint64_t flipped_bits(const LogicalType& type) {
  return type.id() == LogicalTypeId::UUID ? std::uint64_t{1} << 63 : 0;
}

}  // namespace lakelet
