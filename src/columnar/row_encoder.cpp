#include "columnar/row_encoder.h"

#include <cmath>
#include <duckdb/common/type_visitor.hpp>

#include "columnar/nested_vectors.h"

namespace lakelet {
namespace {

void encode_wide(UInt128 bits, bool negative, ByteBuffer& out) {
  const auto high = static_cast<std::uint64_t>((negative ? ~bits : bits) >> 64);
  const auto low = static_cast<std::uint64_t>(negative ? ~bits : bits);
  if (high == 0 && !negative) {
    encode_unsigned(low, out);
    return;
  }
  const int width = static_cast<int>(high != 0 ? 64 + std::bit_width(high) : std::bit_width(low | 1));
  int size = (width + 7) / 8;
  out.append_byte(static_cast<std::uint8_t>(negative ? value_tag::small - size : value_tag::large + size));
  while (size-- > 0) out.append_byte(static_cast<std::uint8_t>(bits >> (8 * size)));
}

template <class Bits, class Float>
void encode_float(Float value, std::uint8_t tag, Equality equality, ByteBuffer& out) {
  if (equality == Equality::sql) {
    if (std::isnan(value)) value = std::numeric_limits<Float>::quiet_NaN();
    if (value == 0) value = 0;
  }
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  const auto bits = std::bit_cast<Bits>(value);
  const std::uint64_t ordered = (bits & sign) != 0 ? static_cast<Bits>(~bits) : bits | sign;
  char* at = out.extend(1 + sizeof(Bits));
  *at = static_cast<char>(tag);
  store_big_endian(ordered << (64 - 8 * sizeof(Bits)), at + 1);
}

void encode_string(const string_t& value, ByteBuffer& out) {
  const ByteView text(value.GetData(), value.GetSize());
  char* const start = out.room(2 * text.size());
  char* at = start;
  *at++ = static_cast<char>(value_tag::string);
  std::size_t done = 0;
  for (; done + 8 <= text.size(); done += 8, at += 8) {
    const auto word = load<std::uint64_t>(text.data() + done);
    const bool has_byte_below_two = ((word - 0x0202'0202'0202'0202) & ~word & 0x8080'8080'8080'8080) != 0;
    if (has_byte_below_two) break;
    std::memcpy(at, &word, 8);
  }
  for (char byte : text.substr(done)) {
    if (static_cast<std::uint8_t>(byte) <= value_tag::escape) {
      *at++ = value_tag::escape;
      ++byte;
    }
    *at++ = byte;
  }
  *at++ = value_tag::end;
  out.advance(static_cast<std::size_t>(at - start));
}

void encode_interval(const duckdb::interval_t& value, Equality equality, ByteBuffer& out) {
  std::int64_t months = value.months;
  std::int64_t days = value.days;
  std::int64_t micros = value.micros;
  if (equality == Equality::sql) value.Normalize(months, days, micros);
  out.append_byte(value_tag::nested);
  for (const std::int64_t part : {months, days, micros}) encode_signed(part, out);
  out.append_byte(value_tag::end);
}

}  // namespace

void encode_int128(Int128 value, ByteBuffer& out) { encode_wide(static_cast<UInt128>(value), value < 0, out); }

void encode_double(double value, ByteBuffer& out) {
  encode_float<std::uint64_t>(value, value_tag::float64, Equality::exact, out);
}

bool has_one_equality(const LogicalType& type) {
  return !duckdb::TypeVisitor::Contains(type, [](const LogicalType& part) {
    const PhysicalType physical = part.InternalType();
    return physical == PhysicalType::FLOAT || physical == PhysicalType::DOUBLE || physical == PhysicalType::INTERVAL;
  });
}

ValueEncoder::ValueEncoder(Vector& column, idx_t rows, Equality equality)
    : type_(column.GetType().InternalType()), equality_(equality) {
  // A flat parent's rows index its children directly.
  if (column.GetType().IsNested()) column.Flatten(rows);
  column.ToUnifiedFormat(rows, format_);
  if (!column.GetType().IsNested()) return;
  if (type_ == PhysicalType::ARRAY) array_size_ = duckdb::ArrayType::GetSize(column.GetType());
  const VectorParts parts = parts_of(column, rows);
  for (Vector* part : parts.vectors) children_.emplace_back(*part, parts.size, equality);
}

void ValueEncoder::encode_other(idx_t index, ByteBuffer& out) const {
  switch (type_) {
    case PhysicalType::VARCHAR:
      return encode_string(value<string_t>(index), out);
    case PhysicalType::DOUBLE:
      return encode_float<std::uint64_t>(value<double>(index), value_tag::float64, equality_, out);
    case PhysicalType::FLOAT:
      return encode_float<std::uint32_t>(value<float>(index), value_tag::float32, equality_, out);
    case PhysicalType::BOOL:
    case PhysicalType::UINT8:
      return encode_unsigned(value<std::uint8_t>(index), out);
    case PhysicalType::UINT16:
      return encode_unsigned(value<std::uint16_t>(index), out);
    case PhysicalType::UINT32:
      return encode_unsigned(value<std::uint32_t>(index), out);
    case PhysicalType::UINT64:
      return encode_unsigned(value<std::uint64_t>(index), out);
    case PhysicalType::INT8:
      return encode_signed(value<std::int8_t>(index), out);
    case PhysicalType::INT16:
      return encode_signed(value<std::int16_t>(index), out);
    case PhysicalType::INT128:
    case PhysicalType::UINT128: {
      const auto bits = load<UInt128>(reinterpret_cast<const char*>(&value<hugeint_t>(index)));
      return encode_wide(bits, type_ == PhysicalType::INT128 && static_cast<Int128>(bits) < 0, out);
    }
    case PhysicalType::INTERVAL:
      return encode_interval(value<duckdb::interval_t>(index), equality_, out);
    default:
      return encode_nested(index, out);
  }
}

void ValueEncoder::encode_nested(idx_t index, ByteBuffer& out) const {
  out.append_byte(value_tag::nested);
  if (type_ == PhysicalType::STRUCT) {
    for (const ValueEncoder& child : children_) child.encode(index, out);
  } else {
    const duckdb::list_entry_t items = type_ == PhysicalType::LIST
                                           ? value<duckdb::list_entry_t>(index)
                                           : duckdb::list_entry_t(index * array_size_, array_size_);
    for (idx_t i = 0; i < items.length; ++i) children_.at(0).encode(items.offset + i, out);
  }
  out.append_byte(value_tag::end);
}

Checksum sum_row_checksums(DataChunk& rows) {
  const RowEncoder encoder(rows, rows.ColumnCount(), Equality::exact);
  Checksum sum = 0;
  ByteBuffer bytes;
  for (idx_t row = 0; row < rows.size(); ++row) {
    bytes.clear();
    encoder.encode(row, bytes);
    sum += checksum(bytes.view());
  }
  return sum;
}

}  // namespace lakelet
