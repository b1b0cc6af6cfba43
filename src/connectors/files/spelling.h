// What a value in a text file looks like. Types are chosen from that, and values are read by the same rules.
#pragma once

#include <duckdb/function/scalar/strftime_format.hpp>

#include "base/bytes.h"
#include "connectors/files/file_settings.h"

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
  /// Such as 1,234 or 12,5.
  unclear_number,
  /// Such as NA, which usually means that there is no value.
  placeholder,
  text,
};

constexpr std::size_t look_count = static_cast<std::size_t>(Look::text) + 1;

struct Moment {
  /// `date`, `timestamp` or `instant`.
  Look look;
  duckdb::timestamp_t time;
};

class Spelling {
 public:
  explicit Spelling(const FileSettings& settings);

  /// Whether it is one of `null_values`.
  bool is_null(ByteView text) const { return std::ranges::find(null_values_, text) != null_values_.end(); }
  Look look_of(ByteView text) const;
  /// For a JSON string, which is not a number or a boolean whatever it holds.
  Look look_of_string(ByteView text) const;
  /// By the source's formats, or else with the year first.
  std::optional<Moment> parse_moment(ByteView text) const;

 private:
  std::vector<std::string> null_values_;
  std::vector<std::pair<duckdb::StrpTimeFormat, Look>> formats_;
};

/// What is wrong with a strptime format; empty if nothing is.
std::string check_time_format(const std::string& format);

/// How many digits after the point a number needs: 1 for "2.50", 0 for "1.5e3". None if it is not such a number.
std::optional<std::int64_t> decimal_places(ByteView text);
/// In any letter case.
std::optional<bool> parse_boolean(ByteView text);

}  // namespace lakelet
