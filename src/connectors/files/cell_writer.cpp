#include "connectors/files/cell_writer.h"

#include <charconv>

#include "lakelet/error.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

template <class T>
T& slot(Vector& column, idx_t row) {
  return duckdb::FlatVector::GetDataUnsafe<T>(column)[row];
}

/// Plain spellings only; the rest are left to DuckDB's cast.
template <class T>
bool write_number(ByteView text, Vector& column, idx_t row) {
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), slot<T>(column, row));
  return problem == std::errc() && end == text.end();
}

}  // namespace

bool CellWriter::write(ByteView text, Vector& column, idx_t row) const {
  const LogicalType& type = column.GetType();
  switch (type.id()) {
    case Id::BIGINT:
      return write_number<std::int64_t>(text, column, row) || write_by_cast(text, column, row);
    case Id::INTEGER:
      return write_number<std::int32_t>(text, column, row) || write_by_cast(text, column, row);
    case Id::DOUBLE:
      return write_number<double>(text, column, row) || write_by_cast(text, column, row);
    case Id::BOOLEAN:
      if (const std::optional<bool> value = parse_boolean(text)) {
        slot<bool>(column, row) = *value;
        return true;
      }
      return write_by_cast(text, column, row);
    case Id::VARCHAR:
      if (type.HasAlias()) return write_by_cast(text, column, row);
      slot<duckdb::string_t>(column, row) = duckdb::StringVector::AddStringOrBlob(
          column, duckdb::string_t(text.data(), static_cast<std::uint32_t>(text.size())));
      return true;
    case Id::DATE:
    case Id::TIMESTAMP:
    case Id::TIMESTAMP_TZ:
      return write_moment(text, column, row);
    default:
      return write_by_cast(text, column, row);
  }
}

// A time with no offset is UTC in a TIMESTAMPTZ column, so that the rows do not depend on the machine that reads them.
bool CellWriter::write_moment(ByteView text, Vector& column, idx_t row) const {
  const std::optional<Moment> moment = spelling_.parse_moment(text);
  if (!moment) return false;
  if (column.GetType().id() != Id::DATE) {
    slot<duckdb::timestamp_t>(column, row) = moment->time;
    return true;
  }
  slot<duckdb::date_t>(column, row) = duckdb::Timestamp::GetDate(moment->time);
  return moment->time.value % duckdb::Interval::MICROS_PER_DAY == 0;
}

bool CellWriter::write_by_cast(ByteView text, Vector& column, idx_t row) const {
  const LogicalType& type = column.GetType();
  if (type.IsIntegral() || type.id() == Id::DECIMAL) {
    const std::optional<std::int64_t> places = decimal_places(text);
    if (!places || *places > (type.IsIntegral() ? 0 : duckdb::DecimalType::GetScale(type))) return false;
  }
  duckdb::Value value;
  std::string problem;
  if (!duckdb::Value(std::string(text)).TryCastAs(context_, type, value, &problem)) return false;
  column.SetValue(row, value);
  return true;
}

std::string describe_cell(ByteView text) {
  constexpr std::size_t most_bytes = 60;
  if (text.size() <= most_bytes) return fmt::format("{:?}", text);
  std::size_t end = most_bytes;
  while ((static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80) --end;
  return fmt::format("{:?}", std::string(text.substr(0, end)) + "...");
}

void throw_misfit(const FileSettings& settings, const std::string& place, ByteView text, const std::string& path,
                  const LogicalType& type) {
  throw InvalidInputError(
      fmt::format("{}: {} in column {} is not a {}", place, describe_cell(text), path, type.ToString()),
      fmt::format("fix the value, list it under null_values, or set {}the column's type under types in {}",
                  type.IsTemporal() ? "date_format, timestamp_format or " : "", settings.section()));
}

}  // namespace lakelet
