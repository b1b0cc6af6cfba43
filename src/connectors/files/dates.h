// Dates and times as people write them.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

enum class DayOrder : std::uint8_t { unknown, day_first, month_first };

enum class MomentKind : std::uint8_t { date, timestamp, instant };

struct Moment {
  /// An instant has an offset from UTC.
  MomentKind kind;
  duckdb::timestamp_t time;
};

/// With the year first, or last and in full. A month that is a number needs `order`, unless the day is the same.
std::optional<Moment> parse_moment(ByteView text, DayOrder order);

/// Whether it is like 03/04/2024 or 3 Apr 24, though perhaps not a day that exists.
bool has_year_last(ByteView text);

bool is_time_of_day(ByteView text);

/// What is wrong with a strptime format; empty if nothing is.
std::string check_time_format(const std::string& format);

}  // namespace lakelet
