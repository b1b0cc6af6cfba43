#include "connectors/postgres/text_times.h"

#include <charconv>
#include <duckdb/common/types/date.hpp>
#include <duckdb/common/types/interval.hpp>
#include <duckdb/common/types/timestamp.hpp>

namespace lakelet::postgres {
namespace {

using duckdb::Interval;

/// Takes a text apart from its start. After a step that fails, `is_done` is false whatever follows.
class TimeScanner {
 public:
  explicit TimeScanner(ByteView text) : rest_(text) {}

  bool is_done() const { return is_sound_ && rest_.empty(); }
  bool has_more() const { return is_sound_ && !rest_.empty(); }
  /// Whether the next word is a time of day, or a length of time that is spelled like one.
  bool is_at_clock() const { return rest_.find(':') < rest_.find(' '); }

  bool skip(ByteView word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }
  void expect(ByteView word) { is_sound_ = skip(word) && is_sound_; }

  std::uint32_t number() {
    std::uint32_t value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    is_sound_ = is_sound_ && error == std::errc();
    rest_ = ByteView(end, rest_.end());
    return value;
  }
  int sign() { return !skip("+") && skip("-") ? -1 : 1; }

  /// Reads "HH", "HH:MM" or "HH:MM:SS" with any fraction, in microseconds. An interval has any number of hours.
  Int128 clock() {
    Int128 micros = Int128{number()} * Interval::MICROS_PER_HOUR;
    if (skip(":")) micros += Int128{number()} * Interval::MICROS_PER_MINUTE;
    if (skip(":")) micros += Int128{number()} * Interval::MICROS_PER_SEC;
    if (!skip(".")) return micros;
    const std::size_t before = rest_.size();
    Int128 fraction = number();
    is_sound_ = is_sound_ && before - rest_.size() <= 6;
    for (std::size_t digits = before - rest_.size(); digits < 6; ++digits) fraction *= 10;
    return micros + fraction;
  }

  duckdb::dtime_t time_of_day() {
    is_sound_ = is_sound_ && is_at_clock();
    const Int128 micros = clock();
    is_sound_ = is_sound_ && micros <= Interval::MICROS_PER_DAY;
    return duckdb::dtime_t(is_sound_ ? static_cast<std::int64_t>(micros) : 0);
  }

  /// The era stands at the very end, after any time.
  duckdb::date_t date() {
    const bool is_bc = rest_.ends_with(" BC");
    rest_.remove_suffix(is_bc ? 3 : 0);
    const auto part = [&] { return static_cast<std::int32_t>(number() & INT32_MAX); };
    const std::int32_t year = part();
    expect("-");
    const std::int32_t month = part();
    expect("-");
    duckdb::date_t date(0);
    is_sound_ = duckdb::Date::TryFromDate(is_bc ? 1 - year : year, month, part(), date) && is_sound_;
    return date;
  }

 private:
  ByteView rest_;
  bool is_sound_ = true;
};

template <class Time>
bool parse_infinity(ByteView text, Time& time) {
  if (text != "infinity" && text != "-infinity") return false;
  time = text.starts_with('-') ? Time::ninfinity() : Time::infinity();
  return true;
}

}  // namespace

bool parse_date(ByteView text, duckdb::date_t& date) {
  if (parse_infinity(text, date)) return true;
  TimeScanner scanner(text);
  date = scanner.date();
  return scanner.is_done();
}

bool parse_time(ByteView text, duckdb::dtime_t& time) {
  TimeScanner scanner(text);
  time = scanner.time_of_day();
  return scanner.is_done();
}

bool parse_time(ByteView text, duckdb::dtime_tz_t& time) {
  TimeScanner scanner(text);
  const duckdb::dtime_t local = scanner.time_of_day();
  const int sign = scanner.sign();
  const Int128 offset_seconds = scanner.clock() / Interval::MICROS_PER_SEC;
  if (!scanner.is_done() || offset_seconds > duckdb::dtime_tz_t::MAX_OFFSET) return false;
  time = duckdb::dtime_tz_t(local, sign * static_cast<std::int32_t>(offset_seconds));
  return true;
}

bool parse_timestamp(ByteView text, bool has_zone, duckdb::timestamp_t& timestamp) {
  if (parse_infinity(text, timestamp)) return true;
  TimeScanner scanner(text);
  const duckdb::date_t date = scanner.date();
  scanner.expect(" ");
  const duckdb::dtime_t time = scanner.time_of_day();
  if (has_zone) scanner.expect("+00");
  return scanner.is_done() && duckdb::Timestamp::TryFromDatetime(date, time, timestamp);
}

bool parse_interval(ByteView text, duckdb::interval_t& interval) {
  TimeScanner scanner(text);
  Int128 months = 0;
  Int128 days = 0;
  Int128 micros = 0;
  do {
    const int sign = scanner.sign();
    if (scanner.is_at_clock()) {
      micros = sign * scanner.clock();
      break;
    }
    const Int128 count = sign * Int128{scanner.number()};
    if (scanner.skip(" year")) {
      months += Interval::MONTHS_PER_YEAR * count;
    } else if (scanner.skip(" mon")) {
      months += count;
    } else {
      scanner.expect(" day");
      days = count;
    }
    scanner.skip("s");
    scanner.skip(" ");
  } while (scanner.has_more());
  interval = {static_cast<std::int32_t>(months), static_cast<std::int32_t>(days), static_cast<std::int64_t>(micros)};
  return scanner.is_done() && interval.months == months && interval.days == days && interval.micros == micros;
}

}  // namespace lakelet::postgres
