// Turns DuckDB's errors into Lakelet's.
#pragma once

#include "columnar/duckdb.h"
#include "lakelet/error.h"

namespace lakelet {

/// SQL, and where its user wrote it.
struct SqlText {
  std::string text;
  /// Where the SQL is from, such as "models/revenue.sql". With an origin, or with several lines, an error names the
  /// line.
  std::string origin{};
  /// The line of the origin on which `text` starts.
  std::size_t first_line = 1;
};

[[noreturn]] void throw_duckdb_error(const duckdb::ErrorData& error, const SqlText& sql = {});

/// Runs `work`, so that whatever it throws is a LakeletError.
template <class Work>
decltype(auto) with_lakelet_errors(Work&& work, const SqlText& sql = {}) {
  try {
    return work();
  } catch (const LakeletError&) {
    throw;
  } catch (const std::exception& error) {
    throw_duckdb_error(duckdb::ErrorData(error), sql);
  }
}

}  // namespace lakelet
