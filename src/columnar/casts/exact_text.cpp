#include "columnar/casts/exact_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

namespace lakelet {
namespace {

constexpr ByteView digits = "0123456789";
constexpr ByteView spaces = " \t\r\n\v\f";

/// Removes and gives the start of `text` that is made of those characters.
ByteView take(ByteView& text, ByteView characters) {
  const ByteView taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

/// The number 0.`significant` times ten to the `exponent`. Zero has no digits, no exponent and no sign.
struct Number {
  bool is_negative = false;
  std::string significant;
  std::int64_t exponent = 0;

  bool operator==(const Number&) const = default;
};

std::optional<Number> parse_number(ByteView text) {
  Number number;
  take(text, spaces);
  number.is_negative = take(text, "+-") == "-";
  number.significant = take(text, digits);
  number.exponent = std::ssize(number.significant);
  if (!take(text, ".").empty()) number.significant += take(text, digits);
  if (number.significant.empty()) return std::nullopt;
  if (!take(text, "eE").empty()) {
    const int sign = take(text, "+-") == "-" ? -1 : 1;
    const ByteView power = take(text, digits);
    int size = 0;
    if (std::from_chars(power.begin(), power.end(), size).ec != std::errc()) return std::nullopt;
    number.exponent += sign * size;
  }
  take(text, spaces);
  if (!text.empty()) return std::nullopt;
  const std::size_t first = number.significant.find_first_not_of('0');
  if (first == std::string::npos) return Number();
  number.significant = number.significant.substr(first, number.significant.find_last_not_of('0') + 1 - first);
  number.exponent -= static_cast<std::int64_t>(first);
  return number;
}

template <class Floating>
bool prints_as(ByteView text, Floating value) {
  // A number that overflows becomes infinite too, but its text has digits.
  if (!std::isfinite(value)) return text.find_first_of(digits) == ByteView::npos;
  const std::optional<Number> given = parse_number(text);
  if (!given) return false;
  if (parse_number(fmt::format("{}", value)) == given) return true;
  return !given->significant.empty() &&
         parse_number(fmt::format("{:.{}e}", value, given->significant.size() - 1)) == given;
}

}  // namespace

bool is_same_number(ByteView a, ByteView b) {
  const std::optional<Number> number = parse_number(a);
  return number && (a == b || number == parse_number(b));
}

bool keeps_digits(ByteView text, double value) { return prints_as(text, value); }

bool keeps_digits(ByteView text, float value) { return prints_as(text, value); }

bool has_leading_zero(ByteView text) {
  take(text, spaces);
  take(text, "+-");
  return text.starts_with('0') && take(text, digits).size() > 1;
}

bool is_utc(ByteView zone) {
  constexpr std::array names = {"", "UTC", "utc", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00", "-00:00"};
  return std::ranges::count(names, zone) != 0;
}

TimeText::TimeText(ByteView text) {
  take(text, spaces);
  take(text, "-");
  const std::size_t year_digits = take(text, digits).size();
  has_date = year_digits != 0 && !text.starts_with(':');
  has_short_year = has_date && year_digits <= 2;
  // An interval may have a fraction without a clock time, as in "0.5 seconds".
  const std::size_t clock = text.find(text.find(':') != ByteView::npos ? ':' : '.');
  if (clock == ByteView::npos) return;
  text.remove_prefix(clock);
  take(text, "0123456789:");
  if (!take(text, ".").empty()) fraction_digits = take(text, digits).find_last_not_of('0') + 1;
  take(text, spaces);
  has_zone = !text.empty();
  for (const ByteView utc : {"Z", "z", "UTC", "utc", "GMT"}) {
    if (text.starts_with(utc)) text.remove_prefix(utc.size());
  }
  take(text, "+-0: \t\r\n");
  has_offset = !text.empty();
}

}  // namespace lakelet
