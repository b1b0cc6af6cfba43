// Whether text says just what a number or a time holds. DuckDB's casts from text round, cut and drop without a word.
#pragma once

#include "base/bytes.h"

namespace lakelet {

/// Whether both spell one number in decimal digits, as "1.50" and "15e-1" do.
bool is_same_number(ByteView a, ByteView b);

/// Whether `value` prints as that number, in its shortest form or to as many digits as `text` has. So 0.1 fits, and
/// 12345678901234567.89 does not.
bool keeps_digits(ByteView text, double value);
bool keeps_digits(ByteView text, float value);

/// Whether the text starts as a code does, with a zero that a number would drop.
bool has_leading_zero(ByteView text);

/// Whether the zone of an Arrow timestamp is UTC, or there is none.
bool is_utc(ByteView zone);

/// What the text of a date, a time or both says, as far as a cast may lose it.
struct TimeText {
  explicit TimeText(ByteView text);

  /// A year of one or two digits would be taken for one of the first century.
  bool has_short_year = false;
  bool has_date = false;
  /// The number of digits after the seconds' point, without the zeros at their end.
  std::size_t fraction_digits = 0;
  /// Whether a zone or an offset follows the time.
  bool has_zone = false;
  /// Whether that is anything other than UTC.
  bool has_offset = false;
};

}  // namespace lakelet
