// The hints that DuckDB's errors get. An error's class does not tell these two causes apart, and its hint does, also
// after it has come back from another process.
#pragma once

namespace lakelet {

/// The SQL could not be parsed or bound.
constexpr const char* bad_sql_hint = "fix the SQL, which is DuckDB's dialect";
/// An expression threw when it was evaluated.
constexpr const char* bad_value_hint = "fix the data or the query; TRY_CAST and TRY turn a bad value into NULL";

}  // namespace lakelet
