// Small steps for taking a value's text apart. Those named `take` remove what they match from the front of `text`.
#pragma once

#include <bit>
#include <charconv>

#include "columnar/duckdb.h"

namespace lakelet {

constexpr ByteView no_break_space = "\u00A0";
constexpr ByteView minus_sign = "\u2212";

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
inline bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

/// The value of at most nine digits.
inline int number_of(ByteView digits) {
  int number = 0;
  for (const char digit : digits) number = number * 10 + (digit - '0');
  return number;
}

/// None unless all of `text` is a number that `Number` can hold.
template <class Number>
std::optional<Number> parse_number(ByteView text) {
  Number number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  return problem == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

/// Whether `text` is one of `words`, in any letter case.
inline bool is_any_word(ByteView text, std::initializer_list<ByteView> words) {
  return std::ranges::any_of(words, [&](ByteView word) {
    return word.size() == text.size() && StringUtil::CIEquals(text.begin(), text.size(), word.begin(), word.size());
  });
}

template <class Test>
ByteView take_while(ByteView& text, Test test) {
  const ByteView taken(text.begin(), std::ranges::find_if_not(text, test));
  text.remove_prefix(taken.size());
  return taken;
}

/// Eight bytes can be tested or converted in one step, as a word that has the first in its lowest place.
constexpr std::uint64_t in_each_byte(unsigned char byte) { return byte * 0x0101'0101'0101'0101ULL; }

inline ByteView take_digits(ByteView& text) {
  std::size_t count = 0;
  for (; count + 8 <= text.size(); count += 8) {
    // A byte above '9' or below '0' gets its top bit set. Carries reach only the bytes after it.
    const std::uint64_t word = load<std::uint64_t>(text.data() + count);
    const std::uint64_t others = ((word + in_each_byte(0x7F - '9')) | (word - in_each_byte('0'))) & in_each_byte(0x80);
    if (others == 0) continue;
    count += static_cast<std::size_t>(std::countr_zero(others)) / 8;
    break;
  }
  while (count < text.size() && is_digit(text[count])) ++count;
  const ByteView digits(text.data(), count);
  text.remove_prefix(count);
  return digits;
}

inline bool take_piece(ByteView& text, ByteView piece) {
  if (!text.starts_with(piece)) return false;
  text.remove_prefix(piece.size());
  return true;
}
inline bool take_any(ByteView& text, std::initializer_list<ByteView> pieces) {
  return std::ranges::any_of(pieces, [&](ByteView piece) { return take_piece(text, piece); });
}

/// The text without spaces, tabs and no-break spaces at its ends.
inline ByteView trimmed(ByteView text) {
  const auto is_visible_ascii = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()))) return text;
  while (take_any(text, {" ", "\t", no_break_space})) {
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(no_break_space)) {
    text.remove_suffix(text.ends_with(no_break_space) ? no_break_space.size() : 1);
  }
  return text;
}

}  // namespace lakelet
