#include "connectors/files/xlsx/number_format.h"

#include <charconv>

#include "connectors/files/scanning.h"

namespace lakelet::xlsx {

NumberFormat::NumberFormat(ByteView code) : is_text_(code == "@") {
  code = code.substr(0, code.find(';'));
  if (code.find_first_not_of("0-\\ ") == ByteView::npos)
    least_digits_ = static_cast<std::size_t>(std::ranges::count(code, '0'));
  bool has_m = false;
  bool has_digits = false;
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char letter = duckdb::StringUtil::CharacterToLower(code[at]);
    if (letter == '"' || letter == '[') {
      const std::size_t end = std::min(code.find(letter == '"' ? '"' : ']', at + 1), code.size());
      is_duration_ = is_duration_ || (letter == '[' && is_any_word(code.substr(at + 1, end - at - 1),
                                                                   {"h", "hh", "m", "mm", "s", "ss"}));
      at = end;
    } else if (letter == '\\' || letter == '_' || letter == '*') {
      ++at;
    }
    // Fractions of a second come after their letter, and a unit such as USD after the digits.
    if (!has_day_ && !has_time_ && !has_m && (letter == '0' || letter == '#' || letter == '?')) has_digits = true;
    has_decimals_ = has_decimals_ || (has_digits && letter == '.' && code.substr(at).starts_with(".0"));
    if (has_digits) continue;
    has_day_ = has_day_ || letter == 'y' || letter == 'd';
    has_time_ = has_time_ || letter == 'h' || letter == 's' || is_duration_;
    has_m = has_m || letter == 'm';
  }
  has_day_ = has_day_ || (has_m && !has_time_);
}

NumberFormat NumberFormat::built_in(std::uint64_t id) {
  if (id == 49) return NumberFormat("@");
  if (id == 2 || id == 4 || id == 7 || id == 8 || id == 39 || id == 40 || id == 43 || id == 44)
    return NumberFormat("0.00");
  if (id == 22) return NumberFormat("d h");
  if (id == 46) return NumberFormat("[h]");
  if ((id >= 18 && id <= 21) || id == 32 || id == 33 || id == 45 || id == 47) return NumberFormat("h");
  // Those from 27 on are East Asian.
  return (id >= 14 && id <= 17) || (id >= 27 && id <= 36) || (id >= 50 && id <= 58) ? NumberFormat("d")
                                                                                    : NumberFormat();
}

std::string NumberFormat::spell(ByteView stored, bool counts_from_1904) const {
  constexpr double last_day = 2'958'465;
  constexpr std::int64_t day_milliseconds = 86'400'000;
  double value = 0;
  if (std::from_chars(stored.begin(), stored.end(), value).ptr != stored.end()) return std::string(stored);
  if ((has_day_ || has_time_) && value >= 0 && value <= last_day) {
    const std::int64_t milliseconds = std::llround(value * day_milliseconds);
    if (is_duration_ || (!has_day_ && milliseconds < day_milliseconds)) {
      const std::int64_t seconds = milliseconds / 1000;
      return fmt::format("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60,
                         milliseconds % 1000 == 0 ? "" : fmt::format(".{:03}", milliseconds % 1000));
    }
    // Excel counts a 29 February 1900.
    const std::int64_t day_of_1970 = counts_from_1904 ? 24'107 : value < 60 ? 25'568 : 25'569;
    const duckdb::timestamp_t time((milliseconds - day_of_1970 * day_milliseconds) * 1000);
    return !has_time_ && milliseconds % day_milliseconds == 0 ? duckdb::Date::ToString(duckdb::Timestamp::GetDate(time))
                                                              : duckdb::Timestamp::ToString(time);
  }
  constexpr double exact_integers = 1e15;
  const bool is_whole = std::abs(value) < exact_integers && value == std::floor(value);
  if (is_whole && has_decimals_) return fmt::format("{:.2f}", value);
  if (std::ranges::all_of(stored, is_digit)) return fmt::format("{:0>{}}", stored, least_digits_);
  return is_whole ? fmt::format("{:.0f}", value) : fmt::to_string(value);
}

}  // namespace lakelet::xlsx
