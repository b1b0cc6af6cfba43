// A sheet stores a date as a number, and a code such as 00501 as 501. Only the cell's format tells.
#pragma once

#include "base/bytes.h"

namespace lakelet::xlsx {

class NumberFormat {
 public:
  NumberFormat() = default;
  /// Such as "yyyy-mm-dd".
  explicit NumberFormat(ByteView code);
  /// One of those that a workbook does not spell out.
  static NumberFormat built_in(std::uint64_t id);

  /// The stored number as a CSV file would best have it.
  std::string spell(ByteView stored, bool counts_from_1904) const;
  bool is_text() const { return is_text_; }

 private:
  bool has_day_ = false;
  bool has_time_ = false;
  /// As [h]:mm, whose hours go past 24.
  bool is_duration_ = false;
  bool is_text_ = false;
  bool has_decimals_ = false;
  /// For a format of zeros, and perhaps dashes.
  std::size_t least_digits_ = 0;
};

}  // namespace lakelet::xlsx
