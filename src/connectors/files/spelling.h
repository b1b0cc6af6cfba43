// What a value in a text file looks like. Types are chosen from that, and values are read by the same rules.
#pragma once

#include <duckdb/function/scalar/strftime_format.hpp>

#include "connectors/files/dates.h"
#include "lakelet/file_source.h"

namespace lakelet {

enum class Look : std::uint8_t {
  /// Of up to 15 digits, which a DOUBLE holds too.
  integer,
  long_integer,
  /// Such as 3.0.
  whole,
  /// With a fraction or an exponent; also NaN and the infinities.
  decimal,
  /// Digits that a number would not give back: a leading zero, a telephone number's plus, or too many for a BIGINT.
  code,
  boolean,
  date,
  timestamp,
  /// A timestamp with an offset from UTC.
  instant,
  time,
  object,
  list,
  /// Such as 03/04/2024 or 3 Apr 24.
  unclear_date,
  /// Such as 1,234.
  unclear_number,
  /// Such as NA. It is NULL in any column but one of text.
  missing,
  /// Such as a dash or #DIV/0!, which stands where a value should be, and may mean 0.
  placeholder,
  /// Such as 12 kg, or a number in a JSON string.
  adorned_number,
  text,
};

constexpr std::size_t look_count = static_cast<std::size_t>(Look::text) + 1;

/// Whether it is a number, a truth value or a time.
inline bool is_typed(Look look) { return look < Look::missing; }

/// How one column of one file spells its values.
struct ColumnHabit {
  /// '.' or ','. With 0, a number has no thousands marks and its decimal mark is a point.
  char decimal_mark = 0;
  DayOrder day_order = DayOrder::unknown;

  bool operator==(const ColumnHabit&) const = default;
};

class Spelling {
 public:
  explicit Spelling(const ReadingOptions& options);

  /// Whether it is one of `null_values`.
  bool is_null(ByteView text) const { return std::ranges::find(null_values_, text) != null_values_.end(); }
  Look look_of(ByteView text, ColumnHabit habit = {}) const;
  /// For a JSON string, which is not a number or a boolean whatever it holds.
  Look look_of_string(ByteView text, DayOrder order = DayOrder::unknown) const;
  /// By the source's formats, or else by the usual spellings.
  std::optional<Moment> read_moment(ByteView text, DayOrder order) const;

 private:
  std::vector<std::string> null_values_;
  std::vector<std::pair<duckdb::StrpTimeFormat, MomentKind>> formats_;
};

/// Both in any letter case.
std::optional<bool> parse_boolean(ByteView text);
bool means_missing(ByteView text);

}  // namespace lakelet
