// DuckDB's binder works out a LIMIT, a table function's arguments and an AT clause at once. A plan would keep such a
// value for good, though one like `current_date` moves.
#pragma once

#include <duckdb/parser/query_node.hpp>
#include <functional>

namespace lakelet {

using MayChange = std::function<bool(const duckdb::ParsedExpression& value)>;

/// What `delay_early_values` could not deal with. Each field names a construct, or is empty.
struct EarlyValues {
  /// A construct whose value cannot be delayed.
  std::string fixed_construct{};
  /// A construct of which the binder keeps only a type, dropping the tables that it reads.
  std::string describing_construct{};
};

/// Turns each early value that may change into a scalar subquery, which stays in the plan.
EarlyValues delay_early_values(duckdb::QueryNode& query, const MayChange& may_change);

}  // namespace lakelet
