#include "formats/values/cell_writer.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "columnar/casts/exact_cast.h"
#include "formats/values/scanning.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

template <class T>
T& slot(Vector& column, idx_t row) {
  return FlatVector::GetDataUnsafe<T>(column)[row];
}

template <class T>
bool write_number(ByteView text, Vector& column, idx_t row) {
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), slot<T>(column, row));
  return problem == std::errc() && end == text.end();
}

/// Stores a sign and a magnitude, unless they overflow `Integer`. `Stored` has the same bytes as `Integer`.
template <class Integer, class Stored = Integer>
bool write_signed(bool is_negative, __uint128_t size, Vector& column, idx_t row) {
  Integer value = 0;
  if (is_negative ? __builtin_sub_overflow(0, size, &value) : __builtin_add_overflow(0, size, &value)) return false;
  slot<Stored>(column, row) = std::bit_cast<Stored>(value);
  return true;
}

/// Stores a number in an integer or a DECIMAL column, if it fits exactly.
bool write_fixed_point(ByteView text, Vector& column, idx_t row) {
  const LogicalType& type = column.GetType();
  const std::optional<PlainNumber> number = split_number(text);
  const int scale = type.id() == Id::DECIMAL ? DecimalType::GetScale(type) : 0;
  const std::optional<__uint128_t> size = number ? unscaled(*number, scale) : std::nullopt;
  if (!number || !size) return false;
  if (type.id() == Id::DECIMAL && digits_of(*number).whole > DecimalType::GetWidth(type) - scale) return false;
  const bool is_negative = text[0] == '-';
  switch (type.InternalType()) {
    case PhysicalType::INT8:
      return write_signed<std::int8_t>(is_negative, *size, column, row);
    case PhysicalType::INT16:
      return write_signed<std::int16_t>(is_negative, *size, column, row);
    case PhysicalType::INT32:
      return write_signed<std::int32_t>(is_negative, *size, column, row);
    case PhysicalType::INT64:
      return write_signed<std::int64_t>(is_negative, *size, column, row);
    case PhysicalType::INT128:
      return write_signed<__int128_t, hugeint_t>(is_negative, *size, column, row);
    case PhysicalType::UINT8:
      return write_signed<std::uint8_t>(is_negative, *size, column, row);
    case PhysicalType::UINT16:
      return write_signed<std::uint16_t>(is_negative, *size, column, row);
    case PhysicalType::UINT32:
      return write_signed<std::uint32_t>(is_negative, *size, column, row);
    case PhysicalType::UINT64:
      return write_signed<std::uint64_t>(is_negative, *size, column, row);
    default:
      return write_signed<__uint128_t, duckdb::uhugeint_t>(is_negative, *size, column, row);
  }
}

template <class Real>
bool write_real(ByteView text, bool is_known_to_fit, Vector& column, idx_t row) {
  if (!text.starts_with("+-")) take_piece(text, "+");
  if (!write_number<Real>(text, column, row)) return false;
  if (is_known_to_fit) return true;
  if (text.size() <= std::numeric_limits<Real>::digits10 && std::isnormal(slot<Real>(column, row))) return true;
  const std::optional<PlainNumber> number = split_number(text);
  return number ? keeps_digits<Real>(*number) : !std::isfinite(slot<Real>(column, row));
}

/// Writes a count of time in the unit of a TIME or of one of the TIMESTAMPs, if nothing is left over.
bool write_ticks(std::int64_t micros, const Clock& clock, Vector& column, idx_t row) {
  auto& ticks = slot<std::int64_t>(column, row);
  const Id id = column.GetType().id();
  if (id == Id::TIMESTAMP_NS || id == Id::TIME_NS) {
    return clock.places <= nanosecond_places && !__builtin_mul_overflow(micros, 1000, &ticks) &&
           !__builtin_add_overflow(ticks, clock.nanos, &ticks) &&
           duckdb::Timestamp::IsFinite(duckdb::timestamp_t(ticks));
  }
  if (clock.places > microsecond_places) return false;
  ticks = micros;
  if (id != Id::TIMESTAMP_SEC && id != Id::TIMESTAMP_MS) return true;
  const std::int64_t micros_per_tick = id == Id::TIMESTAMP_SEC ? 1'000'000 : 1000;
  ticks /= micros_per_tick;
  return micros % micros_per_tick == 0;
}

bool loses_offset(const Moment& moment, const LogicalType& type) {
  return type.id() != Id::TIMESTAMP_TZ && moment.clock && moment.clock->offset_seconds.value_or(0) != 0;
}

// A time with no offset is UTC in a TIMESTAMPTZ column, so that the rows do not depend on the machine that reads them.
bool write_moment(const std::optional<Moment>& moment, Vector& column, idx_t row) {
  if (!moment || loses_offset(*moment, column.GetType())) return false;
  const Clock clock = moment->clock.value_or(Clock());
  if (column.GetType().id() != Id::DATE) return write_ticks(moment->timestamp().value, clock, column, row);
  slot<duckdb::date_t>(column, row) = moment->day;
  return clock.micros == 0 && clock.places <= microsecond_places;
}

bool is_moment(const LogicalType& type) {
  constexpr std::array ids{Id::DATE,          Id::TIMESTAMP,    Id::TIMESTAMP_TZ,
                           Id::TIMESTAMP_SEC, Id::TIMESTAMP_MS, Id::TIMESTAMP_NS};
  return std::ranges::count(ids, type.id()) != 0;
}

}  // namespace

bool takes_missing_as_null(const LogicalType& type) {
  return type.id() != Id::VARCHAR && type.id() != Id::ENUM && type.id() != Id::BLOB;
}

bool CellWriter::write(ByteView text, ColumnSpelling spelling, Vector& column, idx_t row) const {
  if (!takes_missing_as_null(column.GetType())) return write_plain(text, spelling, column, row);
  text = trimmed(text);
  if (spelling.decimal_mark != 0 && column.GetType().IsNumeric()) {
    if (const auto plain = plain_number(text, spelling.decimal_mark)) return write_plain(*plain, spelling, column, row);
    if (split_number(text)) return false;
  }
  if ((text.empty() || !is_digit(text[0])) && means_missing(text)) {
    FlatVector::SetNull(column, row, true);
    return true;
  }
  return write_plain(text, spelling, column, row);
}

bool CellWriter::write_plain(ByteView text, ColumnSpelling spelling, Vector& column, idx_t row) const {
  const LogicalType& type = column.GetType();
  switch (type.id()) {
    case Id::BIGINT:
      return write_number<std::int64_t>(text, column, row) || write_fixed_point(text, column, row);
    case Id::INTEGER:
      return write_number<std::int32_t>(text, column, row) || write_fixed_point(text, column, row);
    case Id::DOUBLE:
      return write_real<double>(text, spelling.fits_double, column, row);
    case Id::FLOAT:
      return write_real<float>(text, false, column, row);
    case Id::BOOLEAN:
      if (const std::optional<bool> value = parse_boolean(text)) {
        slot<bool>(column, row) = *value;
        return true;
      }
      break;
    case Id::VARCHAR:
      if (type.HasAlias()) break;
      slot<string_t>(column, row) =
          duckdb::StringVector::AddStringOrBlob(column, string_t(text.data(), static_cast<std::uint32_t>(text.size())));
      return true;
    case Id::TIME:
    case Id::TIME_NS:
      if (const std::optional<Clock> clock = parse_time_of_day(text))
        return write_ticks(clock->micros, *clock, column, row);
      break;
    default:
      if (type.IsIntegral() || type.id() == Id::DECIMAL) return write_fixed_point(text, column, row);
      if (is_moment(type)) return write_moment(spelling_.read_moment(text, spelling.day_order), column, row);
  }
  return write_by_cast(duckdb::Value(std::string(text)), column, row);
}

bool CellWriter::write_json(const std::string& json, Vector& column, idx_t row) const {
  duckdb::Value value(json);
  value.Reinterpret(LogicalType::JSON());
  return write_by_cast(value, column, row);
}

bool CellWriter::write_by_cast(const duckdb::Value& given, Vector& column, idx_t row) const {
  Vector source(given);
  Vector result(column.GetType(), 1);
  if (cast_exactly(context_, source, result, 1)) return false;
  duckdb::VectorOperations::Copy(result, column, 1, 0, row);
  return true;
}

void throw_type_mismatch(const FileSettings& settings, const std::string& place, ByteView text, const std::string& path,
                         const LogicalType& type, ColumnSpelling spelling) {
  const bool keeps_types = settings.place == SettingsPlace::command;
  const auto refusal = [&](const char* problem, const std::string& hint) {
    return InvalidInputError(
        fmt::format("{}: {} in column {} {} a {}", place, describe_cell(text), path, problem, type.ToString()),
        "fix the value, or " + hint);
  };
  const auto advise_type = [&](const char* example) {
    return fmt::format("give the column a type such as {}: {}", example,
                       keeps_types ? "--types chooses a new column's, and ALTER TABLE changes a table's"
                                   : settings.advice({{"types"}}));
  };
  const Spelling rules(settings.reading);
  const Appearance value = rules.appearance_of(text, spelling);
  const std::optional<Moment> moment =
      is_moment(type) ? rules.read_moment(trimmed(text), spelling.day_order) : std::nullopt;
  if (moment && loses_offset(*moment, type)) throw refusal("would lose its offset as", advise_type("TIMESTAMPTZ"));
  if (value.is_too_precise && (moment || value.look == Look::time) && type.IsTemporal()) {
    throw refusal("would lose digits of its second as",
                  advise_type(value.look == Look::timestamp ? "TIMESTAMP_NS" : "VARCHAR"));
  }
  if (type.IsFloating() && value.look < Look::code)
    throw refusal("would lose digits as", advise_type("DECIMAL or VARCHAR"));

  std::vector<SettingAdvice> choices{{"null_values"}};
  if (type.IsTemporal()) choices.insert(choices.begin(), {{"date_format"}, {"timestamp_format"}});
  if (value.look == Look::unclear_century) choices = {{"century", "1950"}};
  if (!keeps_types) choices.push_back({"types"});
  throw refusal("is not", settings.advice(choices) + (keeps_types ? "; ALTER TABLE changes a table's types" : ""));
}

}  // namespace lakelet
