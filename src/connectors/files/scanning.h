// Small steps for taking a value's text apart. Those named `take` remove what they match from the front of `text`.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

constexpr ByteView no_break_space = "\u00A0";

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// In any letter case.
inline bool is_any_word(ByteView text, std::initializer_list<ByteView> words) {
  return std::ranges::any_of(words, [&](ByteView word) {
    return word.size() == text.size() &&
           duckdb::StringUtil::CIEquals(text.begin(), text.size(), word.begin(), word.size());
  });
}

template <class Test>
ByteView take_while(ByteView& text, Test test) {
  const ByteView taken(text.begin(), std::ranges::find_if_not(text, test));
  text.remove_prefix(taken.size());
  return taken;
}
inline ByteView take_digits(ByteView& text) { return take_while(text, is_digit); }

inline bool take_piece(ByteView& text, ByteView piece) {
  if (!text.starts_with(piece)) return false;
  text.remove_prefix(piece.size());
  return true;
}
inline bool take_any(ByteView& text, std::initializer_list<ByteView> pieces) {
  return std::ranges::any_of(pieces, [&](ByteView piece) { return take_piece(text, piece); });
}

/// Without spaces, tabs and no-break spaces at its ends.
inline ByteView trimmed(ByteView text) {
  while (take_any(text, {" ", "\t", no_break_space})) {
  }
  while (text.ends_with(' ') || text.ends_with('\t') || text.ends_with(no_break_space)) {
    text.remove_suffix(text.ends_with(no_break_space) ? no_break_space.size() : 1);
  }
  return text;
}

}  // namespace lakelet
