#include "connectors/files/dates.h"

#include <duckdb/common/types/time.hpp>
#include <duckdb/function/scalar/strftime_format.hpp>

#include "connectors/files/scanning.h"

namespace lakelet {
namespace {

bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

int number_of(ByteView digits) { return std::stoi(std::string(digits)); }

/// Takes an English name or its abbreviation, and gives its number; 0 if there is none.
int take_month(ByteView& text) {
  constexpr std::array<ByteView, 12> names{"january", "february", "march",     "april",   "may",      "june",
                                           "july",    "august",   "september", "october", "november", "december"};
  ByteView rest = text;
  const ByteView word = take_while(rest, is_letter);
  const auto* found = std::ranges::find_if(names, [&](ByteView name) {
    return is_any_word(word, {name, name.substr(0, 3)}) || (name == "september" && is_any_word(word, {"sept"}));
  });
  if (found == names.end()) return 0;
  text = rest;
  return static_cast<int>(found - names.begin()) + 1;
}

/// A date with the year last, and whatever follows it.
struct YearLast {
  int first = 0;
  int second = 0;
  /// Known if the month has a name.
  DayOrder order = DayOrder::unknown;
  ByteView year{};
  ByteView rest{};
};

std::optional<YearLast> split_year_last(ByteView text) {
  YearLast date;
  const bool is_padded = text.size() >= 8 && text[2] == '.' && text[5] == '.';
  const auto take_part = [&](int& part, DayOrder order_if_named) {
    part = date.order == DayOrder::unknown ? take_month(text) : 0;
    if (part != 0) {
      date.order = order_if_named;
      return true;
    }
    const ByteView digits = take_digits(text);
    if (digits.empty() || digits.size() > 2) return false;
    part = number_of(digits);
    take_any(text, {"st", "nd", "rd", "th"});
    return true;
  };
  const auto take_mark = [&] {
    const char mark = text.empty() ? '\0' : text[0];
    return take_any(text, {", ", ". ", "/", ".", "-", " "}) ? mark : '\0';
  };
  if (!take_part(date.first, DayOrder::month_first)) return std::nullopt;
  const char mark = take_mark();
  if (mark == '\0' || !take_part(date.second, DayOrder::day_first)) return std::nullopt;
  const char second_mark = take_mark();
  const bool is_named = date.order != DayOrder::unknown;
  if (second_mark == '\0' || (!is_named && (mark != second_mark || mark == ' ' || mark == ','))) return std::nullopt;
  date.year = take_digits(text);
  date.rest = text;
  // 1.2.24 is as likely a version or a part number.
  const bool may_be_short = is_named || mark == '/' || (is_padded && date.first <= 31 && date.second <= 12);
  if (date.year.size() != 4 && (date.year.size() != 2 || !may_be_short)) return std::nullopt;
  return text.empty() || take_any(date.rest, {" ", ", "}) ? std::optional(date) : std::nullopt;
}

/// Turns "2:05 PM" into "14:05". Anything else stays as it is.
std::string on_24_hours(ByteView time) {
  const ByteView half = time.substr(time.size() - std::min<std::size_t>(time.size(), 2));
  ByteView rest = time.substr(0, time.size() - half.size());
  const ByteView hour = take_digits(rest);
  if (!is_any_word(half, {"am", "pm"}) || hour.empty() || hour.size() > 2 || number_of(hour) > 12)
    return std::string(time);
  if (rest.ends_with("\u202F")) rest.remove_suffix(3);
  return fmt::format("{:02}{}", number_of(hour) % 12 + (is_any_word(half, {"pm"}) ? 12 : 0), trimmed(rest));
}

std::optional<Moment> parse_iso(ByteView text) {
  constexpr std::size_t date_bytes = 10;
  Moment moment{text.size() <= date_bytes ? MomentKind::date : MomentKind::timestamp, {}};
  bool has_offset = false;
  duckdb::string_t zone(nullptr, 0);
  if (duckdb::Timestamp::TryConvertTimestampTZ(text.begin(), text.size(), moment.time, true, has_offset, zone) !=
          duckdb::TimestampCastResult::SUCCESS ||
      (!zone.Empty() && zone.GetString() != "UTC")) {
    return std::nullopt;
  }
  if (has_offset || !zone.Empty()) moment.kind = MomentKind::instant;
  return moment;
}

std::optional<Moment> parse_with_time(const std::string& date, ByteView time) {
  return parse_iso(time.empty() ? date : date + " " + on_24_hours(time));
}

}  // namespace

std::optional<Moment> parse_moment(ByteView text, DayOrder order) {
  if (text.size() < 8) return std::nullopt;
  // DuckDB also takes years of any length and other marks, which would make dates of part numbers.
  if (std::ranges::all_of(text.substr(0, 4), is_digit)) {
    if (text[4] == '.' && text.size() >= 10 && text[7] == '.' && (text.size() == 10 || text[10] == ' ')) {
      return parse_with_time(fmt::format("{}-{}-{}", text.substr(0, 4), text.substr(5, 2), text.substr(8, 2)),
                             trimmed(text.substr(10)));
    }
    if (text[4] != '-' && text[4] != '/') return std::nullopt;
    const std::size_t space = (text.back() | 0x20) == 'm' ? text.find(' ') : ByteView::npos;
    return space == ByteView::npos ? parse_iso(text)
                                   : parse_with_time(std::string(text.substr(0, space)), text.substr(space + 1));
  }
  std::optional<YearLast> date = split_year_last(text);
  if (!date || date->year.size() != 4) return std::nullopt;
  if (date->order != DayOrder::unknown) order = date->order;
  if (order == DayOrder::unknown && date->first != date->second) return std::nullopt;
  if (order == DayOrder::day_first) std::swap(date->first, date->second);
  return parse_with_time(fmt::format("{}-{:02}-{:02}", date->year, date->first, date->second), date->rest);
}

bool has_year_last(ByteView text) {
  const std::optional<YearLast> date = split_year_last(text);
  return date && (date->rest.empty() || is_digit(date->rest[0]));
}

bool is_time_of_day(ByteView text) {
  const std::size_t colon = text.size() > 1 && text[1] == ':' ? 1 : 2;
  if (text.size() < colon + 6 || text[colon] != ':' || text[colon + 3] != ':') return false;
  idx_t used = 0;
  duckdb::dtime_t time{};
  return duckdb::Time::TryConvertTime(text.begin(), text.size(), used, time, true);
}

std::string check_time_format(const std::string& format) {
  duckdb::StrpTimeFormat parsed;
  if (format.find('%') == std::string::npos) return "it has no field such as %Y";
  std::string problem = duckdb::StrTimeFormat::ParseFormatSpecifier(format, parsed);
  if (problem.empty() && parsed.HasFormatSpecifier(duckdb::StrTimeSpecifier::TZ_NAME)) return "%Z is not supported";
  return problem;
}

}  // namespace lakelet
