// Dates and timestamps of every unit on one scale, on which sums cannot overflow.
#pragma once

#include "base/bytes.h"
#include "columnar/duckdb.h"

namespace lakelet {

/// A span, or a time counted from 1970. A date stands for its midnight.
using Nanoseconds = Int128;

constexpr Nanoseconds one_microsecond = 1000;
constexpr Nanoseconds one_second = 1'000'000'000;
constexpr Nanoseconds one_hour = 3600 * one_second;
constexpr Nanoseconds one_day = 24 * one_hour;

/// The step from one value of the type to the next; 0 unless it is a date or a timestamp.
Nanoseconds tick_of(const LogicalType& type);
inline bool is_time(const LogicalType& type) { return tick_of(type) != 0; }

/// Converts a date or a timestamp. Returns nothing for NULL and the infinities.
std::optional<Nanoseconds> nanoseconds_of(const duckdb::Value& time);
/// The first value of the type that is not before `time`. None if that is out of range.
std::optional<duckdb::Value> first_time_from(Nanoseconds time, const LogicalType& type);

/// The latest time in the column. NULL and the infinities do not count.
std::optional<Nanoseconds> latest_time(Vector& column, idx_t rows);

}  // namespace lakelet
