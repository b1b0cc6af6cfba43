// DuckDB's casts are not used: they take years of any length, which would make dates of part numbers, and they drop
// nanoseconds without a word.
#include "formats/values/dates.h"

#include <duckdb/function/scalar/strftime_format.hpp>

#include "formats/values/scanning.h"

namespace lakelet {
namespace {

using Part = WrittenDate::Part;

constexpr std::array<ByteView, 12> month_names{"january", "february", "march",     "april",   "may",      "june",
                                               "july",    "august",   "september", "october", "november", "december"};
constexpr std::array<ByteView, 7> weekday_names{"monday", "tuesday",  "wednesday", "thursday",
                                                "friday", "saturday", "sunday"};

/// Takes one of the names or an abbreviation of it, and gives its number from 1; 0 if there is none.
int take_name(ByteView& text, std::span<const ByteView> names) {
  ByteView rest = text;
  const ByteView word = take_while(rest, is_letter);
  if (word.size() < 3) return 0;
  const auto found = std::ranges::find_if(names, [&](ByteView name) {
    return (word[0] | 0x20) == name[0] && is_any_word(word, {name.substr(0, word.size())}) &&
           (word.size() == 3 || word.size() == name.size() || is_any_word(word, {"sept", "tues", "thur", "thurs"}));
  });
  if (found == names.end()) return 0;
  text = rest;
  return static_cast<int>(found - names.begin()) + 1;
}

/// Takes one or two digits, or a year's four.
bool take_number(ByteView& text, Part& part) {
  const ByteView digits = take_digits(text);
  if (digits.empty() || digits.size() == 3 || digits.size() > 4) return false;
  part = {number_of(digits), digits.size()};
  return true;
}

/// Takes a month, or a day such as 3 or 3rd.
bool take_day_or_month(ByteView& text, Part& part) {
  if (text.empty()) return false;
  if (!is_digit(text[0])) {
    part = {take_name(text, month_names), 0};
    return part.number != 0;
  }
  if (!take_number(text, part) || part.digits == 4) return false;
  if (!text.empty() && is_letter(text[0])) take_any(text, {"st", "nd", "rd", "th"});
  return true;
}

/// Takes what stands between two parts, and gives its first character; 0 if there is nothing.
char take_mark(ByteView& text) {
  const char mark = text.empty() ? '\0' : text[0];
  if (mark != '-' && mark != '/' && mark != '.' && mark != ',' && mark != ' ') return '\0';
  text.remove_prefix(1);
  if (mark != '-' && mark != '/') take_while(text, [](char letter) { return letter == ' '; });
  return mark;
}

/// Takes the month and the day that follow a year in full.
bool take_after_year(ByteView& text, WrittenDate& date) {
  auto& [year, month, day] = date.parts;
  date.order = DayOrder::year_first;
  const bool is_spaced = text.starts_with(". ");
  const char mark = take_mark(text);
  if (mark == '\0') {
    const auto take_unit = [&](std::initializer_list<ByteView> units, Part& next) {
      if (!take_any(text, units)) return false;
      take_piece(text, " ");
      return take_number(text, next) && next.digits <= 2;
    };
    return take_unit({"年", "년"}, month) && take_unit({"月", "월"}, day) && take_any(text, {"日", "일"});
  }
  if (!take_day_or_month(text, month) || take_mark(text) != mark || !take_number(text, day) || day.digits == 4)
    return false;
  if (month.digits == 0) return true;
  if (mark != '.') return mark == '-' || mark == '/';
  // Hungarian and Korean dates end in a dot too.
  if (text == "." || text.starts_with(". ")) {
    text.remove_prefix(1);
  } else {
    date.may_be_version = text.empty() && !is_spaced && day.number <= 12 && (month.digits == 1 || day.digits == 1);
  }
  return true;
}

/// Takes all three parts of a date that does not start with a year in full.
bool take_other_date(ByteView& text, WrittenDate& date) {
  auto& [first, second, last] = date.parts;
  if (!take_day_or_month(text, first)) return false;
  const char mark = take_mark(text);
  if (mark == ' ') take_piece(text, "of ");
  if (!take_day_or_month(text, second) || first.digits + second.digits == 0) return false;
  const char second_mark = take_mark(text);
  if (first.digits == 0 || second.digits == 0)
    date.order = first.digits == 0 ? DayOrder::month_first : DayOrder::day_first;
  // C's ctime and the date command put the time before the year.
  if (date.order == DayOrder::month_first && text.substr(0, 3).find(':') != ByteView::npos) {
    date.clock = take_clock(text);
    return date.clock && take_piece(text, " ") && take_number(text, last) && last.digits == 4 && text.empty();
  }
  if (!take_number(text, last) || last.digits == 1) return false;
  if (date.order != DayOrder::unknown) {
    // SAS and Stata write 31JAN2024.
    const bool is_joined = mark == '\0' && second_mark == '\0' && first.digits == 2 && last.digits == 4;
    return is_joined || (mark != '\0' && second_mark != '\0');
  }
  if (mark != second_mark || (mark != '/' && mark != '-' && mark != '.')) return false;
  // 1.2.24 is as likely the number of a release.
  return last.digits == 4 || mark != '.' || (first.digits == 2 && second.digits == 2);
}

/// Splits ISO 8601's basic form, 20240131T080000Z. Without the time it would be a number.
std::optional<WrittenDate> split_basic_form(ByteView digits, ByteView rest) {
  if (!take_piece(rest, "T")) return std::nullopt;
  const WrittenDate date{.parts = {{{number_of(digits.substr(0, 4)), 4},
                                    {number_of(digits.substr(4, 2)), 2},
                                    {number_of(digits.substr(6)), 2}}},
                         .order = DayOrder::year_first,
                         .clock = take_basic_clock(rest)};
  return date.clock && rest.empty() ? std::optional(date) : std::nullopt;
}

/// Returns the parts as year, month and day.
std::array<Part, 3> arranged(const std::array<Part, 3>& parts, DayOrder order) {
  if (order == DayOrder::year_first) return parts;
  return order == DayOrder::day_first ? std::array{parts[2], parts[1], parts[0]}
                                      : std::array{parts[2], parts[0], parts[1]};
}

}  // namespace

DayOrder sole_order(DayOrders orders) {
  return std::has_single_bit(orders) ? static_cast<DayOrder>(std::countr_zero(orders)) : DayOrder::unknown;
}

duckdb::timestamp_t Moment::timestamp() const {
  const Clock time = clock.value_or(Clock());
  return duckdb::timestamp_t(day.days * duckdb::Interval::MICROS_PER_DAY + time.micros -
                             time.offset_seconds.value_or(0) * duckdb::Interval::MICROS_PER_SEC);
}

DayOrders WrittenDate::fitting_orders() const {
  DayOrders orders = 0;
  for (const DayOrder one : {DayOrder::day_first, DayOrder::month_first, DayOrder::year_first}) {
    const auto [year, month, day] = arranged(parts, one);
    if ((order != DayOrder::unknown && one != order) || year.digits == 1 || day.digits == 4) continue;
    if (duckdb::Date::IsValid(year.number + (year.digits == 2 ? 2000 : 0), month.number, day.number))
      orders |= only(one);
  }
  return orders;
}

std::optional<Moment> WrittenDate::resolve(DayOrder assumed, std::optional<std::uint64_t> century) const {
  if (order != DayOrder::unknown) {
    assumed = order;
  } else if (parts[0].number == parts[1].number && !has_short_year()) {
    assumed = DayOrder::day_first;
  }
  const auto [year, month, day] = arranged(parts, assumed);
  if (assumed == DayOrder::unknown || year.digits == 1) return std::nullopt;
  const std::optional<int> full = year.digits == 4 ? year.number : full_year(year.number, century);
  Moment moment{.clock = clock};
  if (!full || !duckdb::Date::TryFromDate(*full, month.number, day.number, moment.day)) return std::nullopt;
  if (weekday != 0 && weekday != duckdb::Date::ExtractISODayOfTheWeek(moment.day)) return std::nullopt;
  return moment;
}

std::optional<WrittenDate> split_date(ByteView text) {
  constexpr std::size_t least_bytes = 6;
  if (text.size() < least_bytes) return std::nullopt;
  WrittenDate date;
  if (!is_digit(text[0])) {
    // Most text is dismissed here, at little cost.
    if (std::ranges::none_of(text.substr(0, 24), is_digit)) return std::nullopt;
    date.weekday = take_name(text, weekday_names);
    if (date.weekday != 0 && take_mark(text) == '\0') return std::nullopt;
  }
  ByteView rest = text;
  const ByteView digits = take_digits(rest);
  if (digits.size() == 8) return split_basic_form(digits, rest);
  if (digits.size() == 4) {
    date.parts[0] = {number_of(digits), 4};
    text = rest;
  }
  if (!(digits.size() == 4 ? take_after_year(text, date) : take_other_date(text, date))) return std::nullopt;
  if (text.empty()) return date;
  // Web servers and SAS put a colon before the time.
  if (!take_any(text, {"T", " at ", " ", ", ", "t"}) && (date.parts[1].digits != 0 || !take_piece(text, ":"))) {
    return std::nullopt;
  }
  take_while(text, [](char letter) { return letter == ' '; });
  date.clock = take_clock(text);
  return date.clock && text.empty() ? std::optional(date) : std::nullopt;
}

std::optional<int> full_year(int two_digits, std::optional<std::uint64_t> century) {
  if (century) {
    const auto first = static_cast<int>(*century);
    return first + (two_digits + 100 - first % 100) % 100;
  }
  if (two_digits <= 29) return 2000 + two_digits;
  return two_digits >= 69 ? std::optional(1900 + two_digits) : std::nullopt;
}

std::string check_time_format(const std::string& format) {
  duckdb::StrpTimeFormat parsed;
  if (format.find('%') == std::string::npos) return "it has no field such as %Y";
  std::string problem = duckdb::StrTimeFormat::ParseFormatSpecifier(format, parsed);
  if (problem.empty() && parsed.HasFormatSpecifier(duckdb::StrTimeSpecifier::TZ_NAME)) return "%Z is not supported";
  return problem;
}

}  // namespace lakelet
