#include "connectors/files/cell_writer.h"

#include <charconv>

#include "connectors/files/numbers.h"
#include "connectors/files/scanning.h"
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

bool takes_missing_as_null(const LogicalType& type) {
  return type.id() != Id::VARCHAR && type.id() != Id::ENUM && type.id() != Id::BLOB;
}

bool CellWriter::write(ByteView text, ColumnHabit habit, Vector& column, idx_t row) const {
  if (!takes_missing_as_null(column.GetType())) return write_plain(text, habit.day_order, column, row);
  text = trimmed(text);
  if (habit.decimal_mark != 0 && column.GetType().IsNumeric()) {
    if (const auto plain = plain_number(text, habit.decimal_mark)) return write_plain(*plain, {}, column, row);
    if (split_number(text)) return false;
  }
  if ((text.empty() || !is_digit(text[0])) && means_missing(text)) {
    duckdb::FlatVector::SetNull(column, row, true);
    return true;
  }
  return write_plain(text, habit.day_order, column, row);
}

bool CellWriter::write_plain(ByteView text, DayOrder order, Vector& column, idx_t row) const {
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
      return write_moment(text, order, column, row);
    default:
      return write_by_cast(text, column, row);
  }
}

// A time with no offset is UTC in a TIMESTAMPTZ column, so that the rows do not depend on the machine that reads them.
bool CellWriter::write_moment(ByteView text, DayOrder order, Vector& column, idx_t row) const {
  const std::optional<Moment> moment = spelling_.read_moment(text, order);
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

void throw_misfit(const FileSettings& settings, const std::string& place, ByteView text, const std::string& path,
                  const LogicalType& type) {
  std::vector<SettingAdvice> choices{{"null_values"}};
  if (type.IsTemporal()) choices.insert(choices.begin(), {{"date_format"}, {"timestamp_format"}});
  const bool keeps_types = settings.place == SettingsPlace::command;
  if (!keeps_types) choices.push_back({"types"});
  throw InvalidInputError(
      fmt::format("{}: {} in column {} is not a {}", place, describe_cell(text), path, type.ToString()),
      "fix the value, or " + settings.advice(choices) + (keeps_types ? "; ALTER TABLE changes a table's types" : ""));
}

}  // namespace lakelet
