#include "connectors/files/numbers.h"

#include <charconv>

#include "connectors/files/scanning.h"

namespace lakelet {
namespace {

constexpr ByteView minus_sign = "\u2212";

/// Takes the groups after the first: of three digits, or as in India of two before the last.
bool take_groups(ByteView& text, ByteView mark, std::string& digits) {
  std::size_t size = 3;
  std::size_t first_size = 0;
  for (std::size_t groups = 0; take_piece(text, mark); ++groups) {
    if (groups != 0 && size != first_size) return false;
    const ByteView group = take_digits(text);
    size = group.size();
    if (groups == 0) first_size = size;
    if (size != 3 && (size != 2 || mark != ",")) return false;
    digits += group;
  }
  return size == 3;
}

}  // namespace

std::optional<PlainNumber> split_number(ByteView text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  PlainNumber number{take_digits(text)};
  if (take_piece(text, ".")) number.fraction = take_digits(text);
  if (number.whole.empty() && number.fraction.value_or("").empty()) return std::nullopt;
  if (text.empty()) return number;
  if (!take_any(text, {"e+", "E+", "e", "E"})) return std::nullopt;
  std::int16_t exponent = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), exponent);
  if (problem != std::errc() || end != text.end()) return std::nullopt;
  number.exponent = exponent;
  return number;
}

std::optional<std::int64_t> decimal_places(ByteView text) {
  const std::optional<PlainNumber> number = split_number(text);
  if (!number) return std::nullopt;
  const std::string digits = std::string(number->whole).append(number->fraction.value_or(""));
  const std::size_t last = digits.find_last_not_of('0');
  if (last == std::string::npos) return 0;
  const std::int64_t places = static_cast<std::int64_t>(last + 1) - std::ssize(number->whole);
  return std::max<std::int64_t>(places - number->exponent.value_or(0), 0);
}

std::optional<std::string> plain_number(ByteView text, char mark) {
  std::string plain;
  if (take_any(text, {"-", minus_sign})) {
    plain = "-";
  } else if (take_piece(text, "+")) {
    plain = "+";
  }
  const ByteView first = take_digits(text);
  if (first.empty() && !text.starts_with(mark)) return std::nullopt;
  plain += first;
  const std::array<ByteView, 6> group_marks{mark == '.' ? "," : ".", "'", "\u2019", " ", no_break_space, "\u202F"};
  const auto* group = std::ranges::find_if(group_marks, [&](ByteView one) { return text.starts_with(one); });
  if (group != group_marks.end() && (first.size() > 3 || first[0] == '0' || !take_groups(text, *group, plain))) {
    return std::nullopt;
  }
  if (take_piece(text, {&mark, 1})) {
    if (text.empty() && mark == ',') return std::nullopt;
    plain.append(".").append(take_digits(text));
  }
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  plain += text;
  return split_number(plain) ? std::optional(plain) : std::nullopt;
}

bool is_adorned_number(ByteView text) {
  constexpr std::size_t most_unit_bytes = 4;
  take_any(text, {"(", "-"});
  take_any(text, {"$", "€", "£", "¥", "₹"});
  text = trimmed(text);
  take_any(text, {"(", "-"});
  if (text.empty() || !is_digit(text[0])) return false;
  const ByteView number =
      take_while(text, [](char letter) { return is_digit(letter) || letter == '.' || letter == ','; });
  const ByteView unit = trimmed(text);
  const bool is_apart = unit.size() != text.size();
  return (plain_number(number, '.') || plain_number(number, ',')) &&
         (is_any_word(unit, {"", ")", "-", "%", "€", "$", "£", "kg", "km", "cm", "mm", "ms"}) ||
          (is_apart && unit.size() <= most_unit_bytes && std::ranges::none_of(unit, is_digit)));
}

}  // namespace lakelet
