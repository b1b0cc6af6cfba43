#include "columnar/row_decoder.h"

#include "base/errors.h"
#include "columnar/number_decoder.h"

namespace lakelet {
namespace {

string_t decode_string(const char*& at, Vector& column) {
  const ByteView stored(at + 1);
  at = stored.data() + stored.size() + 1;
  if (stored.find(value_tag::escape) == ByteView::npos) {
    const string_t text(stored.data(), static_cast<std::uint32_t>(stored.size()));
    return text.IsInlined() ? text : duckdb::StringVector::AddStringOrBlob(column, text);
  }
  std::size_t escapes = 0;
  for (std::size_t i = 0; i < stored.size(); ++i) {
    if (stored[i] == value_tag::escape) ++escapes, ++i;
  }
  string_t text = duckdb::StringVector::EmptyString(column, stored.size() - escapes);
  char* out = text.GetDataWriteable();
  for (std::size_t i = 0; i < stored.size(); ++i) {
    *out++ = stored[i] == value_tag::escape ? static_cast<char>(stored[++i] - 1) : stored[i];
  }
  text.Finalize();
  return text;
}

duckdb::interval_t decode_interval(const char*& at) {
  ++at;
  const duckdb::interval_t value{static_cast<std::int32_t>(decode_integer(at)),
                                 static_cast<std::int32_t>(decode_integer(at)),
                                 static_cast<std::int64_t>(decode_integer(at))};
  ++at;
  return value;
}

duckdb::list_entry_t decode_list(const char*& at, Vector& column) {
  duckdb::list_entry_t items(ListVector::GetListSize(column), 0);
  for (const char* item = ++at; tag_at(item) != value_tag::end; item = skip_value(item)) ++items.length;
  ListVector::Reserve(column, items.offset + items.length);
  decode_values(at, ListVector::GetEntry(column), items.offset, items.length);
  ListVector::SetListSize(column, items.offset + items.length);
  ++at;
  return items;
}

void decode_children(const char*& at, Vector& column, idx_t row) {
  ++at;
  if (column.GetType().InternalType() == PhysicalType::STRUCT) {
    for (const auto& child : StructVector::GetEntries(column)) decode_values(at, *child, row, 1);
  } else {
    const idx_t size = duckdb::ArrayType::GetSize(column.GetType());
    decode_values(at, duckdb::ArrayVector::GetEntry(column), row * size, size);
  }
  ++at;
}

/// Decodes `count` values into `column`; `position(i)` is the pointer to the i-th, which it moves past the value.
template <class Position>
void decode_column(Position position, Vector& column, idx_t first, idx_t count) {
  const auto each = [&](auto decode) {
    for (idx_t i = 0; i < count; ++i) {
      const char*& at = position(i);
      if (tag_at(at) == value_tag::null) {
        FlatVector::SetNull(column, first + i, true);
        ++at;
      } else {
        decode(at, first + i);
      }
    }
  };
  const auto store_each = [&](auto decode) {
    each([&, data = FlatVector::GetData(column)](const char*& at, idx_t row) {
      const auto value = decode(at);
      std::memcpy(data + row * sizeof value, &value, sizeof value);
    });
  };
  switch (column.GetType().InternalType()) {
    case PhysicalType::BOOL:
    case PhysicalType::INT8:
    case PhysicalType::UINT8:
      return store_each([](const char*& at) { return static_cast<std::uint8_t>(decode_integer(at)); });
    case PhysicalType::INT16:
    case PhysicalType::UINT16:
      return store_each([](const char*& at) { return static_cast<std::uint16_t>(decode_integer(at)); });
    case PhysicalType::INT32:
    case PhysicalType::UINT32:
      return store_each([](const char*& at) { return static_cast<std::uint32_t>(decode_integer(at)); });
    case PhysicalType::INT64:
    case PhysicalType::UINT64:
      return store_each([](const char*& at) { return decode_integer(at); });
    case PhysicalType::INT128:
    case PhysicalType::UINT128:
      return store_each(decode_wide);
    case PhysicalType::FLOAT:
      return store_each([](const char*& at) { return decode_float<std::uint32_t>(at); });
    case PhysicalType::DOUBLE:
      return store_each(decode_double);
    case PhysicalType::INTERVAL:
      return store_each(decode_interval);
    case PhysicalType::VARCHAR:
      return store_each([&](const char*& at) { return decode_string(at, column); });
    case PhysicalType::LIST:
      return store_each([&](const char*& at) { return decode_list(at, column); });
    default:
      return each([&](const char*& at, idx_t row) { decode_children(at, column, row); });
  }
}

}  // namespace

const char* skip_value(const char* at) {
  const std::uint8_t tag = tag_at(at++);
  if (tag < value_tag::float32) return at + integer_size(tag);
  switch (tag) {
    case value_tag::float32:
      return at + sizeof(float);
    case value_tag::float64:
      return at + sizeof(double);
    case value_tag::string:
      return at + std::strlen(at) + 1;
    case value_tag::nested:
      while (tag_at(at) != value_tag::end) at = skip_value(at);
      return at + 1;
    default:
      return at;
  }
}

duckdb::Value decode_value(ByteView value, const LogicalType& type) {
  ByteBuffer bytes;
  bytes.append(value);
  Vector column(type, 1);
  const char* at = bytes.data();
  decode_values(at, column, 0, 1);
  return column.GetValue(0);
}

ByteView leading_values(ByteView row, std::size_t count) {
  const char* end = row.data();
  while (count-- > 0) end = skip_value(end);
  return row.substr(0, static_cast<std::size_t>(end - row.data()));
}

void decode_values(const char*& at, Vector& column, idx_t first, idx_t count) {
  const char* position = at;
  decode_column([&](idx_t) -> const char*& { return position; }, column, first, count);
  at = position;
}

DataChunk& RowBuffer::decode() {
  chunk_.Reset();
  std::array<const char*, chunk_rows> positions;  // NOLINT(*-member-init): the first `rows_` are set below.
  for (idx_t row = 0; row < rows_; ++row) positions[row] = bytes_.data() + starts_[row];
  for (Vector& column : chunk_.data) {
    decode_column([&](idx_t row) -> const char*& { return positions[row]; }, column, 0, rows_);
  }
  invariant(rows_ == 0 || positions[rows_ - 1] == bytes_.data() + bytes_.size(), "rows have the expected types");
  chunk_.SetCardinality(std::exchange(rows_, 0));
  bytes_.clear();
  return chunk_;
}

std::string describe_row(ByteView row, const Types& types) {
  RowBuffer buffer(types);
  buffer.add(row);
  std::vector<std::string> values;
  for (const Vector& column : buffer.decode().data) {
    const duckdb::Value value = column.GetValue(0);
    values.push_back(value.type().id() == LogicalTypeId::VARCHAR ? value.ToSQLString() : value.ToString());
  }
  return values.size() == 1 ? values[0] : fmt::format("({})", fmt::join(values, ", "));
}

}  // namespace lakelet
