// What a value in a text file looks like. Types are chosen from that, and values are read by the same rules.
#pragma once

#include <duckdb/function/scalar/strftime_format.hpp>

#include "formats/values/dates.h"
#include "formats/values/numbers.h"
#include "lakelet/file_source.h"

namespace lakelet {

enum class Look : std::uint8_t {
  /// An integer of up to 15 digits, which a DOUBLE holds too.
  integer,
  long_integer,
  /// An integer that is too long for a BIGINT.
  huge_integer,
  /// A whole number with a point, such as 3.0.
  whole,
  /// A number with a fraction or an exponent, or NaN or an infinity.
  decimal,
  /// Digits that a number would not give back: a leading zero, or a telephone number's plus.
  code,
  boolean,
  date,
  timestamp,
  /// A timestamp with an offset from UTC.
  instant,
  time,
  /// A length of time, which only a sheet tells from a time of day.
  duration,
  object,
  list,
  /// A date whose order of day and month is not known, such as 03/04/2024.
  unclear_date,
  /// A date whose century is not known, such as 3 Apr 45.
  unclear_century,
  /// A number whose mark may be for thousands or for decimals, such as 1,234.
  unclear_number,
  /// A word such as NA, which is NULL in any column but one of text.
  missing,
  /// Such as a dash or #DIV/0!, which stands where a value should be, and may mean 0.
  placeholder,
  /// Such as 12 kg, or a number in a JSON string.
  number_with_unit,
  /// Such as 2024.1.3, which is a date only among dates.
  date_or_version,
  text,
};

constexpr std::size_t look_count = static_cast<std::size_t>(Look::text) + 1;

/// Whether it is a number, a truth value or a time.
inline bool is_typed(Look look) { return look < Look::missing; }

/// What a type must offer to hold some values.
struct TypeRequirements {
  /// The digits needed. For times, `places` counts those of the fraction of the second.
  Digits digits{};
  /// The orders in which all the dates that need an order are days of the calendar.
  DayOrders day_orders = any_day_order;

  void add(const TypeRequirements& other) {
    digits.widen(other.digits);
    day_orders &= other.day_orders;
  }
};

struct Appearance {
  Look look;
  TypeRequirements demands{};
  /// Whether it has digits that its usual type would lose: a DOUBLE, or a time in microseconds.
  bool is_too_precise = false;
};

/// How one column of one file spells its values.
struct ColumnSpelling {
  /// '.' or ','. With 0, a number has no thousands marks and its decimal mark is a point.
  char decimal_mark = 0;
  DayOrder day_order = DayOrder::unknown;
  /// Whether the survey has found that a DOUBLE keeps every number, so that reading need not check again.
  bool fits_double = false;

  bool operator==(const ColumnSpelling&) const = default;
};

class Spelling {
 public:
  explicit Spelling(const ReadingOptions& options);

  /// Whether it is one of `null_values`.
  bool is_null(ByteView text) const {
    return !null_values_.empty() && std::ranges::find(null_values_, text) != null_values_.end();
  }
  Appearance appearance_of(ByteView text, ColumnSpelling column = {}) const;
  /// Like `appearance_of`, but for a JSON string, which is not a number or a boolean whatever it holds.
  Appearance appearance_of_string(ByteView text, DayOrder order) const;
  /// Parses a date or a timestamp by the source's formats, or else by the usual spellings.
  std::optional<Moment> read_moment(ByteView text, DayOrder order) const;

 private:
  struct Format {
    duckdb::StrpTimeFormat parser;
    bool has_time;
  };

  std::optional<Moment> read_by_format(ByteView text) const;
  std::optional<Appearance> appearance_of_date(ByteView text, DayOrder order) const;

  std::vector<std::string> null_values_;
  std::optional<std::uint64_t> century_;
  std::vector<Format> formats_;
};

/// Recognize "true" and "false", and words for no value such as "NA", in any letter case.
std::optional<bool> parse_boolean(ByteView text);
bool means_missing(ByteView text);

}  // namespace lakelet
