#include "formats/xlsx/stored_values.h"

#include <duckdb/common/types/time.hpp>

#include "formats/values/scanning.h"

namespace lakelet::xlsx {
namespace {

using Kind = NumberFormat::Kind;

constexpr std::int64_t day_millis = 86'400'000;
/// The day number of 31 December 9999.
constexpr double last_day = 2'958'465;

std::string clock_text(std::int64_t millis) {
  const std::int64_t size = std::abs(millis);
  const std::int64_t seconds = size / 1000;
  return fmt::format("{}{:02}:{:02}:{:02}{}", millis < 0 ? "-" : "", seconds / 3600, seconds / 60 % 60, seconds % 60,
                     size % 1000 == 0 ? "" : fmt::format(".{:03}", size % 1000));
}

/// Spells a time of day. A time that no clock shows is a duration.
StoredValue spell_time(std::int64_t millis) { return {clock_text(millis), millis < 0 || millis >= day_millis}; }

/// Spells a date or a timestamp. None if it is before the year 1.
std::optional<std::string> spell_moment(std::int64_t millis, bool shows_time, bool counts_from_1904) {
  constexpr std::int64_t day_that_never_was = 60;
  constexpr std::int64_t first_day_since_1970 = -719'162;
  const std::int64_t time = (millis % day_millis + day_millis) % day_millis;
  const std::int64_t day = (millis - time) / day_millis;
  // Excel counts a 29 February 1900, which moves the days before it by one. It has no negative days: those count back
  // from 30 December 1899, as ECMA-376 says.
  const bool is_moved = day >= 0 && day < day_that_never_was;
  const std::int64_t since_1970 = day - (counts_from_1904 ? 24'107 : is_moved ? 25'568 : 25'569);
  if (since_1970 < first_day_since_1970) return std::nullopt;
  const std::string date = day == day_that_never_was && !counts_from_1904
                               ? "1900-02-29"
                               : duckdb::Date::ToString(duckdb::date_t(static_cast<std::int32_t>(since_1970)));
  return time == 0 && !shows_time ? date : date + " " + duckdb::Time::ToString(duckdb::dtime_t(time * 1000));
}

std::optional<StoredValue> spell_days(double days, Kind kind, bool counts_from_1904) {
  // A sum of hours often keeps the format of its terms. Nobody means a day of the calendar's first year by that.
  constexpr double most_summed_days = 366;
  if (kind == Kind::number || kind == Kind::text || std::isnan(days) || std::abs(days) >= last_day + 1) return {};
  const std::int64_t millis = std::llround(days * day_millis);
  if (kind == Kind::duration) return StoredValue{clock_text(millis), true};
  if ((kind == Kind::time && std::abs(days) < most_summed_days) || (kind == Kind::date_or_time && std::abs(days) < 1))
    return spell_time(millis);
  const auto moment = spell_moment(millis, kind == Kind::timestamp || kind == Kind::time, counts_from_1904);
  return moment ? std::optional(StoredValue{*moment}) : std::nullopt;
}

/// Parses a duration such as P1DT13H0M0.000S. Months and years are refused, since they have no fixed length.
std::optional<double> parse_duration_seconds(ByteView text) {
  const double sign = take_piece(text, "-") ? -1 : 1;
  if (!take_piece(text, "P") || text.empty()) return std::nullopt;
  double seconds = 0;
  const auto take_part = [&](ByteView unit, double unit_seconds) {
    ByteView rest = text;
    const auto count =
        parse_number<double>(take_while(rest, [](char letter) { return is_digit(letter) || letter == '.'; }));
    if (!count || !take_piece(rest, unit)) return;
    seconds += *count * unit_seconds;
    text = rest;
  };
  take_part("D", 86'400);
  if (take_piece(text, "T")) {
    take_part("H", 3600);
    take_part("M", 60);
    take_part("S", 1);
  }
  return text.empty() ? std::optional(sign * seconds) : std::nullopt;
}

}  // namespace

StoredValue spell_stored_number(ByteView stored, const NumberFormat& format, bool counts_from_1904) {
  constexpr double exact_integers = 1e15;
  const std::optional<double> value = parse_number<double>(stored.substr(stored.starts_with('+') ? 1 : 0));
  if (!value) return {std::string(stored)};
  if (const auto temporal = spell_days(*value, format.kind, counts_from_1904)) return *temporal;
  if (std::abs(*value) < exact_integers && *value == std::floor(*value)) {
    const auto whole = static_cast<std::int64_t>(*value);
    if (format.has_decimals) return {fmt::format("{}.00", whole)};
    return {fmt::format("{:0{}}", whole, whole < 0 ? 0 : format.least_digits)};
  }
  // Libraries write long integers in full, with digits that a double would lose.
  if (std::ranges::all_of(stored, is_digit)) return {fmt::format("{:0>{}}", stored, format.least_digits)};
  if (stored[0] == '-' && std::ranges::all_of(stored.substr(1), is_digit)) return {std::string(stored)};
  return {fmt::to_string(*value)};
}

StoredValue spell_stored_iso(ByteView stored) {
  constexpr std::size_t most_meant_digits = 9;
  if (const std::optional<double> seconds = parse_duration_seconds(stored))
    return spell_days(*seconds / 86'400, Kind::duration, false).value_or(StoredValue{std::string(stored)});

  // Excel writes out its binary fraction here too, as in 10:59:59.9999999999984025 for eleven o'clock.
  const ByteView whole = stored.substr(0, stored.find('.'));
  const ByteView fraction = stored.substr(whole.size());
  if (fraction.size() <= most_meant_digits + 1 || !std::ranges::all_of(fraction.substr(1), is_digit))
    return {std::string(stored)};
  const std::int64_t millis = std::llround(parse_number<double>(fraction).value_or(0) * 1000);
  const bool has_date = whole.find('T') != ByteView::npos;
  const std::string text = fmt::format("{}{}", has_date ? "" : "1970-01-01T", whole);
  duckdb::timestamp_t time{};
  if (text.size() != ByteView("1970-01-01T00:00:00").size() || text[4] != '-' ||
      duckdb::Timestamp::TryConvertTimestamp(text.data(), text.size(), time, false) !=
          duckdb::TimestampCastResult::SUCCESS) {
    return {std::string(stored)};
  }
  time.value += millis * 1000;
  return has_date ? StoredValue{duckdb::Timestamp::ToString(time)} : spell_time(time.value / 1000);
}

}  // namespace lakelet::xlsx
