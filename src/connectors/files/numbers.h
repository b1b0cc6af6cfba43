// Numbers as people write them.
#pragma once

#include <optional>

#include "base/bytes.h"

namespace lakelet {

/// One that is spelled as in SQL.
struct PlainNumber {
  ByteView whole{};
  std::optional<ByteView> fraction{};
  std::optional<std::int64_t> exponent{};
};

std::optional<PlainNumber> split_number(ByteView text);

/// How many digits after the point a number needs: 1 for "2.50", 0 for "1.5e3". None if it is not such a number.
std::optional<std::int64_t> decimal_places(ByteView text);

/// The plain spelling of a number whose decimal mark is `mark`. Thousands may be marked by the other of point and
/// comma, an apostrophe or a space. None if it is no such number.
std::optional<std::string> plain_number(ByteView text, char mark);

/// Whether it is a number with a unit, a currency or an accountant's sign, such as "12 kg", "$5" or "(3.50)".
bool is_adorned_number(ByteView text);

}  // namespace lakelet
