// A sheet stores a date as a number, and a code such as 00501 as 501. Only the cell's format tells.
#pragma once

#include "base/bytes.h"

namespace lakelet::xlsx {

struct NumberFormat {
  enum class Kind : std::uint8_t {
    number,
    text,
    date,
    timestamp,
    time,
    /// Such as [h]:mm, whose hours go past 24.
    duration,
    /// Some built-in formats show a date in Japan and Korea, and a time in China. A workbook does not say which.
    date_or_time,
  };

  Kind kind = Kind::number;
  bool has_decimals = false;
  /// The width to pad to with zeros, for a format of only zeros and perhaps dashes.
  std::size_t least_digits = 0;

  /// Parses a format code such as "yyyy-mm-dd".
  static NumberFormat parse(ByteView code);
  /// A format that a workbook names only by its id: see ECMA-376, part 1, 18.8.30.
  static NumberFormat built_in(std::uint64_t id);
};

}  // namespace lakelet::xlsx
