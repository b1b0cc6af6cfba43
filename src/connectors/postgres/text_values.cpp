#include "connectors/postgres/text_values.h"

#include <charconv>
#include <duckdb/common/types/uuid.hpp>

#include "columnar/value_texts.h"
#include "connectors/postgres/text_times.h"
#include "lakelet/error.h"

namespace lakelet::postgres {
namespace {

bool parse_value(ByteView text, Vector& column, idx_t row);

template <class T>
T& cell(Vector& column, idx_t row) {
  return FlatVector::GetDataUnsafe<T>(column)[row];
}

template <class T>
bool parse_number(ByteView text, T& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

bool parse_decimal(ByteView text, Vector& column, idx_t row) {
  const std::size_t scale = DecimalType::GetScale(column.GetType());
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  ByteView whole = text.substr(0, text.find('.'));
  ByteView fraction = text.substr(std::min(text.size(), whole.size() + 1));
  whole.remove_prefix(std::min(whole.size(), whole.find_first_not_of('0')));
  fraction = fraction.substr(0, fraction.find_last_not_of('0') + 1);
  if (text.empty() || fraction.size() > scale || whole.size() + scale > DecimalType::GetWidth(column.GetType()))
    return false;
  Int128 number = 0;
  for (const ByteView digits : {whole, fraction}) {
    for (const char digit : digits) {
      if (digit < '0' || digit > '9') return false;
      number = number * 10 + (digit - '0');
    }
  }
  for (std::size_t places = fraction.size(); places < scale; ++places) number *= 10;
  if (is_negative) number = -number;
  // The narrower types take the first bytes of the number, as it is little-endian.
  const idx_t size = duckdb::GetTypeIdSize(column.GetType().InternalType());
  std::memcpy(column.GetData() + row * size, &number, size);
  return true;
}

bool parse_bytes(ByteView text, Vector& column, idx_t row) {
  if (!text.starts_with("\\x") || text.size() % 2 != 0) return false;
  if (!std::ranges::all_of(text.substr(2), StringUtil::CharacterIsHex)) return false;
  cell<string_t>(column, row) = duckdb::StringVector::AddStringOrBlob(column, from_hex(text.substr(2)));
  return true;
}

bool parse_array(ByteView& text, Vector& column, idx_t row);

/// Reads the item at the start of `text`, and moves past it.
bool parse_item(ByteView& text, Vector& items, idx_t row) {
  if (text.starts_with('{')) return items.GetType().id() == LogicalTypeId::LIST && parse_array(text, items, row);
  if (!text.starts_with('"')) {
    const ByteView item = text.substr(0, text.find_first_of(",}"));
    text.remove_prefix(item.size());
    if (item != "NULL") return parse_value(item, items, row);
    FlatVector::SetNull(items, row, true);
    return true;
  }
  std::string item;
  for (std::size_t at = 1; at + 1 < text.size(); item += text[at++]) {
    if (text[at] == '"') {
      text.remove_prefix(at + 1);
      return parse_value(item, items, row);
    }
    if (text[at] == '\\') ++at;
  }
  return false;
}

/// An array whose indexes do not start at 1 has them before its brace. A list has no place for those.
bool parse_array(ByteView& text, Vector& column, idx_t row) {
  if (!text.starts_with('{')) return false;
  duckdb::list_entry_t list(ListVector::GetListSize(column), 0);
  if (text.starts_with("{}")) text.remove_prefix(1);
  for (; !text.starts_with('}'); ++list.length) {
    if (!text.starts_with(list.length == 0 ? '{' : ',')) return false;
    text.remove_prefix(1);
    const idx_t item = list.offset + list.length;
    ListVector::Reserve(column, item + 1);
    ListVector::SetListSize(column, item + 1);
    if (!parse_item(text, ListVector::GetEntry(column), item)) return false;
  }
  text.remove_prefix(1);
  cell<duckdb::list_entry_t>(column, row) = list;
  return true;
}

bool parse_value(ByteView text, Vector& column, idx_t row) {
  switch (column.GetType().id()) {
    case LogicalTypeId::BOOLEAN:
      cell<bool>(column, row) = text == "t";
      return text == "t" || text == "f";
    case LogicalTypeId::SMALLINT:
      return parse_number(text, cell<std::int16_t>(column, row));
    case LogicalTypeId::INTEGER:
      return parse_number(text, cell<std::int32_t>(column, row));
    case LogicalTypeId::BIGINT:
      return parse_number(text, cell<std::int64_t>(column, row));
    case LogicalTypeId::FLOAT:
      return parse_number(text, cell<float>(column, row));
    case LogicalTypeId::DOUBLE:
      return parse_number(text, cell<double>(column, row));
    case LogicalTypeId::DECIMAL:
      return parse_decimal(text, column, row);
    case LogicalTypeId::VARCHAR:
      cell<string_t>(column, row) = duckdb::StringVector::AddString(column, text.data(), text.size());
      return true;
    case LogicalTypeId::BLOB:
      return parse_bytes(text, column, row);
    case LogicalTypeId::UUID:
      return duckdb::UUID::FromCString(text.data(), text.size(), cell<hugeint_t>(column, row));
    case LogicalTypeId::DATE:
      return parse_date(text, cell<duckdb::date_t>(column, row));
    case LogicalTypeId::TIME:
      return parse_time(text, cell<duckdb::dtime_t>(column, row));
    case LogicalTypeId::TIME_TZ:
      return parse_time(text, cell<duckdb::dtime_tz_t>(column, row));
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
      return parse_timestamp(text, column.GetType().id() == LogicalTypeId::TIMESTAMP_TZ,
                             cell<duckdb::timestamp_t>(column, row));
    case LogicalTypeId::INTERVAL:
      return parse_interval(text, cell<duckdb::interval_t>(column, row));
    case LogicalTypeId::LIST:
      return parse_array(text, column, row) && text.empty();
    default:
      return false;
  }
}

}  // namespace

bool is_readable_from_text(const LogicalType& type) {
  using enum LogicalTypeId;
  if (type.id() == LIST) return is_readable_from_text(ListType::GetChildType(type));
  constexpr std::array readable{BOOLEAN, SMALLINT, INTEGER, BIGINT, FLOAT,   DOUBLE,    DECIMAL,      VARCHAR,
                                BLOB,    UUID,     DATE,    TIME,   TIME_TZ, TIMESTAMP, TIMESTAMP_TZ, INTERVAL};
  return std::ranges::count(readable, type.id()) != 0;
}

TextRows::TextRows(Fields fields) : fields_(std::move(fields)), chunk_(types_of(fields_)) {}

void TextRows::set(idx_t column, ByteView text) {
  bytes_ += text.size();
  if (parse_value(text, start().data[column], rows_)) return;
  const Field& field = fields_[column];
  const char* other = field.type.id() == LogicalTypeId::DECIMAL ? ", or as a DOUBLE or another DECIMAL" : "";
  throw InvalidInputError(
      fmt::format("{} in column {} does not fit the type {}", cut_text(std::string(text), 80), field.name,
                  field.type.ToString()),
      fmt::format(
          R"(change the value on the server; or read the column as text with types = {{ {:?} = "VARCHAR" }}{}; )"
          "or leave it out with columns",
          field.name, other));
}

DataChunk& TextRows::take() {
  chunk_.SetCardinality(std::exchange(rows_, 0));
  bytes_ = 0;
  is_taken_ = true;
  return chunk_;
}

}  // namespace lakelet::postgres
