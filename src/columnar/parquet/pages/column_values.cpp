#include "columnar/parquet/pages/column_values.h"

#include <cmath>

namespace lakelet {
namespace {

using Bounds = std::optional<std::pair<Bytes, Bytes>>;

template <class T, class Convert>
void append_words(const duckdb::UnifiedVectorFormat& format, idx_t rows, ByteBuffer& words, Convert convert) {
  const auto* values = reinterpret_cast<const T*>(format.data);
  auto* const first = reinterpret_cast<std::uint64_t*>(words.room(rows * sizeof(std::uint64_t)));
  std::uint64_t* out = first;
  if (format.validity.AllValid() && !format.sel->IsSet()) {
    out = std::transform(values, values + rows, out, convert);
  } else {
    for (idx_t row = 0; row < rows; ++row) {
      const idx_t index = format.sel->get_index(row);
      if (format.validity.RowIsValid(index)) *out++ = convert(values[index]);
    }
  }
  words.advance(static_cast<std::size_t>(out - first) * sizeof(std::uint64_t));
}

template <class T>
void append_integers(const duckdb::UnifiedVectorFormat& format, idx_t rows, ByteBuffer& words) {
  append_words<T>(format, rows, words, [](T value) { return static_cast<std::uint64_t>(std::int64_t{value}); });
}

template <class T>
Bounds word_bounds(std::span<const std::uint64_t> words) {
  const auto value_of = [](std::uint64_t word) { return load<T>(reinterpret_cast<const char*>(&word)); };
  T least = value_of(words[0]);
  T greatest = least;
  bool has_nan = false;
  for (const std::uint64_t word : words) {
    const T value = value_of(word);
    least = std::min(least, value);
    greatest = std::max(greatest, value);
    has_nan = has_nan || std::isnan(value);
  }
  if (has_nan) return std::nullopt;
  if constexpr (std::is_floating_point_v<T>) {
    if (least == 0) least = -T{0};
    if (greatest == 0) greatest = T{0};
  }
  const auto bytes = [](const T& value) { return Bytes(reinterpret_cast<const char*>(&value), sizeof value); };
  return std::pair(bytes(least), bytes(greatest));
}

Bounds byte_bounds(const ColumnValues& values, bool is_signed) {
  constexpr std::size_t most_bytes = 256;
  const std::size_t skipped = values.type() == PageType::text ? sizeof(std::uint32_t) : 0;
  const auto is_less = [&](ByteView a, ByteView b) {
    const bool by_sign = is_signed && a[0] != b[0];
    return by_sign ? static_cast<std::int8_t>(a[0]) < static_cast<std::int8_t>(b[0]) : compare_bytes(a, b) < 0;
  };
  ByteView least = values.plain(0, 1).substr(skipped);
  ByteView greatest = least;
  for (std::size_t i = 1; i < values.count(); ++i) {
    const ByteView value = values.plain(i, i + 1).substr(skipped);
    if (is_less(value, least)) least = value;
    if (is_less(greatest, value)) greatest = value;
  }
  if (std::max(least.size(), greatest.size()) > most_bytes) return std::nullopt;
  return std::pair(Bytes(least), Bytes(greatest));
}

Bounds bounds_of(const ColumnValues& values, const LogicalType& type) {
  const std::span<const std::uint64_t> words = values.words();
  switch (values.type()) {
    case PageType::boolean:
      return word_bounds<std::uint8_t>(words);
    case PageType::int32:
      return type.IsUnsigned() ? word_bounds<std::uint32_t>(words) : word_bounds<std::int32_t>(words);
    case PageType::int64:
      return type.IsUnsigned() ? word_bounds<std::uint64_t>(words) : word_bounds<std::int64_t>(words);
    case PageType::float32:
      return word_bounds<float>(words);
    case PageType::float64:
      return word_bounds<double>(words);
    default:
      return byte_bounds(values, type.id() == LogicalTypeId::DECIMAL);
  }
}

}  // namespace

ColumnValues::ColumnValues(LogicalType type)
    : logical_type_(std::move(type)), type_(page_type(logical_type_).value()) {}

void ColumnValues::append(Vector& column, idx_t rows) {
  duckdb::UnifiedVectorFormat format;
  column.ToUnifiedFormat(rows, format);
  auto* present = reinterpret_cast<std::uint16_t*>(present_.extend(rows * sizeof(std::uint16_t)));
  std::fill_n(present, rows, 1);
  for (idx_t row = 0; !format.validity.AllValid() && row < rows; ++row) {
    present[row] = format.validity.RowIsValid(format.sel->get_index(row)) ? 1 : 0;
  }
  switch (logical_type_.InternalType()) {
    case PhysicalType::BOOL:
    case PhysicalType::UINT8:
      return append_integers<std::uint8_t>(format, rows, words_);
    case PhysicalType::INT8:
      return append_integers<std::int8_t>(format, rows, words_);
    case PhysicalType::INT16:
      return append_integers<std::int16_t>(format, rows, words_);
    case PhysicalType::UINT16:
      return append_integers<std::uint16_t>(format, rows, words_);
    case PhysicalType::INT32:
    case PhysicalType::UINT32:
    case PhysicalType::FLOAT:
      return append_integers<std::int32_t>(format, rows, words_);
    case PhysicalType::INT128:
      return append_words<hugeint_t>(format, rows, words_, [&](const hugeint_t& value) {
        plain_.append_big_endian(static_cast<std::uint64_t>(value.upper) ^ flipped_bits(logical_type_));
        plain_.append_big_endian(value.lower);
        return plain_.size();
      });
    case PhysicalType::VARCHAR:
      return append_words<string_t>(format, rows, words_, [&](const string_t& value) {
        plain_.append_fixed(static_cast<std::uint32_t>(value.GetSize()));
        plain_.append({value.GetData(), value.GetSize()});
        return plain_.size();
      });
    default:
      return append_integers<std::int64_t>(format, rows, words_);
  }
}

void ColumnValues::clear() {
  present_.clear();
  words_.clear();
  plain_.clear();
}

duckdb_parquet::Statistics ColumnValues::statistics() const {
  duckdb_parquet::Statistics statistics;
  statistics.__set_null_count(static_cast<std::int64_t>(present().size() - count()));
  if (const Bounds bounds = count() == 0 ? std::nullopt : bounds_of(*this, logical_type_)) {
    statistics.__set_min_value(bounds->first);
    statistics.__set_max_value(bounds->second);
  }
  return statistics;
}

}  // namespace lakelet
