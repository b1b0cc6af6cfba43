// Reads dates, times and intervals as the server prints them in the styles "ISO" and "postgres", and in UTC. Each
// function returns false for any other text, and for a value that DuckDB's type does not reach.
#pragma once

#include "base/bytes.h"
#include "columnar/duckdb.h"

namespace lakelet::postgres {

bool parse_date(ByteView text, duckdb::date_t& date);
bool parse_time(ByteView text, duckdb::dtime_t& time);
bool parse_time(ByteView text, duckdb::dtime_tz_t& time);
bool parse_timestamp(ByteView text, bool has_zone, duckdb::timestamp_t& timestamp);
bool parse_interval(ByteView text, duckdb::interval_t& interval);

}  // namespace lakelet::postgres
