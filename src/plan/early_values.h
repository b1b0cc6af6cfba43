// DuckDB's binder works out a LIMIT, a table function's arguments and an AT clause at once. A plan would keep such a
// value for good, though one like `current_date` moves.
#pragma once

#include <duckdb/parser/query_node.hpp>
#include <functional>

namespace lakelet {

using MayChange = std::function<bool(const duckdb::ParsedExpression& value)>;

/// Makes each such value that may change a scalar subquery, which stays in the plan. Names a construct for which that
/// is not possible, or gives "".
std::string delay_early_values(duckdb::QueryNode& query, const MayChange& may_change);

}  // namespace lakelet
