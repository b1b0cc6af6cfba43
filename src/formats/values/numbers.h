// Numbers as people write them.
#pragma once

#include <optional>

#include "base/bytes.h"

namespace lakelet {

/// The parts of a number that is spelled as in SQL.
struct PlainNumber {
  ByteView whole{};
  std::optional<ByteView> fraction{};
  std::optional<std::int64_t> exponent{};
};

std::optional<PlainNumber> split_number(ByteView text);

/// The digits that some numbers take when they are written without an exponent.
struct Digits {
  std::uint16_t whole = 0;
  /// The digits after the point that are needed: 1 for 2.50, and 0 for 1.5e3.
  std::uint16_t places = 0;
  /// The digits after the point, including zeros at the end.
  std::uint16_t written_places = 0;

  void widen(const Digits& other) {
    // These conditions hardly ever hold, which makes them cheaper than three stores for each value of a file.
    if (other.whole > whole) whole = other.whole;
    if (other.places > places) places = other.places;
    if (other.written_places > written_places) written_places = other.written_places;
  }
};

Digits digits_of(const PlainNumber& number);

/// The number's magnitude times ten to the `scale`. None if that is not whole, or takes over 128 bits.
std::optional<__uint128_t> unscaled(const PlainNumber& number, int scale);

/// Whether the nearest `Real`, a float or a double, keeps all the number's digits, by the rule of
/// columnar/casts/exact_text.h. Nearly every number passes without being converted and printed.
template <class Real>
bool keeps_digits(const PlainNumber& number);

/// The plain spelling of a number whose decimal mark is `mark`. Thousands may be marked by the other of point and
/// comma, an apostrophe or a space. None if it is no such number.
std::optional<std::string> plain_number(ByteView text, char mark);

/// Whether it is a number with a unit, a currency or an accountant's sign, such as "12 kg", "$5" or "(3.50)".
bool is_number_with_unit(ByteView text);

}  // namespace lakelet
