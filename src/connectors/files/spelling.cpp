#include "connectors/files/spelling.h"

#include <charconv>
#include <duckdb/common/types/time.hpp>

namespace lakelet {
namespace {

using duckdb::StringUtil;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_one_of(ByteView text, std::initializer_list<ByteView> words) {
  return std::ranges::any_of(words, [&](ByteView word) {
    return word.size() == text.size() && StringUtil::CIEquals(text.data(), text.size(), word.data(), word.size());
  });
}

/// These take what they match off the front of `text`.
ByteView take_digits(ByteView& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const ByteView digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}
bool take(ByteView& text, ByteView piece) {
  if (!text.starts_with(piece)) return false;
  text.remove_prefix(piece.size());
  return true;
}
bool take_any(ByteView& text, std::initializer_list<ByteView> pieces) {
  return std::ranges::any_of(pieces, [&](ByteView piece) { return take(text, piece); });
}

struct Number {
  ByteView whole{};
  std::optional<ByteView> fraction{};
  std::optional<std::int64_t> exponent{};
};

std::optional<Number> split_number(ByteView text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  Number number{take_digits(text)};
  if (take(text, ".")) number.fraction = take_digits(text);
  if (number.whole.empty() && number.fraction.value_or("").empty()) return std::nullopt;
  if (text.empty()) return number;
  if (!take_any(text, {"e+", "E+", "e", "E"})) return std::nullopt;
  std::int16_t exponent = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), exponent);
  if (problem != std::errc() || end != text.end()) return std::nullopt;
  number.exponent = exponent;
  return number;
}

Look look_of_number(ByteView text, const Number& number) {
  constexpr std::size_t double_digits = 15;
  constexpr std::size_t telephone_digits = 8;
  const std::size_t digits = number.whole.size();
  if (digits > 1 && number.whole[0] == '0') return Look::code;
  if (number.exponent || number.fraction) {
    const bool is_whole = !number.exponent && number.fraction->find_first_not_of('0') == ByteView::npos;
    return is_whole && digits != 0 && digits <= double_digits ? Look::whole : Look::decimal;
  }
  if (text[0] == '+' && digits >= telephone_digits) return Look::code;
  if (digits <= double_digits) return Look::integer;
  std::int64_t value = 0;
  return std::from_chars(text.begin(), text.end(), value).ec == std::errc() ? Look::long_integer : Look::code;
}

bool is_unclear_number(ByteView text) {
  take(text, "-");
  const std::size_t leading = take_digits(text).size();
  if (leading == 0) return false;
  // Spaces and points alone also group telephone numbers and addresses, so one of the marks must be a comma.
  const bool has_comma = text.find(',') != ByteView::npos;
  for (ByteView rest = text; leading <= 3 && take_any(rest, {",", ".", " ", "'", "\u00A0", "\u202F"});) {
    if (take_digits(rest).size() != 3) break;
    text = rest;
  }
  if (take_any(text, {",", "."}) && take_digits(text).empty()) return false;
  return has_comma && text.empty();
}

bool is_unclear_date(ByteView text) {
  const auto take_day_or_month = [&] {
    const std::size_t digits = take_digits(text).size();
    return digits == 1 || digits == 2;
  };
  if (!take_day_or_month() || text.empty() || ByteView("/.- ").find(text[0]) == ByteView::npos) return false;
  const ByteView mark = text.substr(0, 1);
  text.remove_prefix(1);
  const bool named = is_one_of(text.substr(0, 3),
                               {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"});
  if (named) text.remove_prefix(std::min(text.find(mark), text.size()));
  if ((!named && (mark == " " || !take_day_or_month())) || !take(text, mark)) return false;
  const std::size_t year = take_digits(text).size();
  return (year == 4 || (year == 2 && (named || mark == "/"))) && (text.empty() || text[0] == ' ');
}

bool is_time(ByteView text) {
  if (text.size() < 8 || text[2] != ':' || text[5] != ':') return false;
  idx_t used = 0;
  duckdb::dtime_t time{};
  return duckdb::Time::TryConvertTime(text.data(), text.size(), used, time, true);
}

std::optional<Moment> parse_year_first(ByteView text) {
  constexpr std::size_t date_bytes = 10;
  // DuckDB also takes years of any length and other marks, which would make dates of part numbers.
  if (text.size() < 8 || (text[4] != '-' && text[4] != '/') || !std::ranges::all_of(text.substr(0, 4), is_digit)) {
    return std::nullopt;
  }
  Moment moment{text.size() <= date_bytes ? Look::date : Look::timestamp, {}};
  bool has_offset = false;
  duckdb::string_t zone(nullptr, 0);
  if (duckdb::Timestamp::TryConvertTimestampTZ(text.data(), text.size(), moment.time, true, has_offset, zone) !=
          duckdb::TimestampCastResult::SUCCESS ||
      (!zone.Empty() && zone.GetString() != "UTC")) {
    return std::nullopt;
  }
  if (has_offset || !zone.Empty()) moment.look = Look::instant;
  return moment;
}

}  // namespace

std::string check_time_format(const std::string& format) {
  duckdb::StrpTimeFormat parsed;
  if (format.find('%') == std::string::npos) return "it has no field such as %Y";
  std::string problem = duckdb::StrTimeFormat::ParseFormatSpecifier(format, parsed);
  if (problem.empty() && parsed.HasFormatSpecifier(duckdb::StrTimeSpecifier::TZ_NAME)) return "%Z is not supported";
  return problem;
}

std::optional<std::int64_t> decimal_places(ByteView text) {
  const std::optional<Number> number = split_number(text);
  if (!number) return std::nullopt;
  const std::string digits = std::string(number->whole).append(number->fraction.value_or(""));
  const std::size_t last = digits.find_last_not_of('0');
  if (last == std::string::npos) return 0;
  const std::int64_t places = static_cast<std::int64_t>(last + 1) - std::ssize(number->whole);
  return std::max<std::int64_t>(places - number->exponent.value_or(0), 0);
}

std::optional<bool> parse_boolean(ByteView text) {
  if (is_one_of(text, {"true"})) return true;
  return is_one_of(text, {"false"}) ? std::optional(false) : std::nullopt;
}

Spelling::Spelling(const FileSettings& settings) : null_values_(settings.null_values) {
  const auto add = [&](const std::string& format, Look look) {
    if (format.empty()) return;
    duckdb::StrpTimeFormat parsed;
    duckdb::StrTimeFormat::ParseFormatSpecifier(format, parsed);
    formats_.emplace_back(parsed,
                          parsed.HasFormatSpecifier(duckdb::StrTimeSpecifier::UTC_OFFSET) ? Look::instant : look);
  };
  add(settings.date_format, Look::date);
  add(settings.timestamp_format, Look::timestamp);
}

std::optional<Moment> Spelling::parse_moment(ByteView text) const {
  for (const auto& [format, look] : formats_) {
    duckdb::StrpTimeFormat::ParseResult parsed{};
    Moment moment{look, {}};
    // Strictly, or %Y would take the 24 of 03/04/24 for the year 24.
    if (format.Parse(text.data(), text.size(), parsed, true) && !parsed.is_special &&
        parsed.TryToTimestamp(moment.time) && parsed.data[0] >= 100) {
      return moment;
    }
  }
  return parse_year_first(text);
}

Look Spelling::look_of(ByteView text) const {
  if (const std::optional<Number> number = split_number(text)) return look_of_number(text, *number);
  if (is_one_of(text, {"nan", "inf", "-inf", "infinity", "-infinity"})) return Look::decimal;
  if (parse_boolean(text)) return Look::boolean;
  return is_unclear_number(text) ? Look::unclear_number : look_of_string(text);
}

Look Spelling::look_of_string(ByteView text) const {
  if (const std::optional<Moment> moment = parse_moment(text)) return moment->look;
  if (is_time(text)) return Look::time;
  if (is_unclear_date(text)) return Look::unclear_date;
  return is_one_of(text, {"", "na", "n/a", "#n/a", "null", "none", "\\n", "-", "?"}) ? Look::placeholder : Look::text;
}

}  // namespace lakelet
