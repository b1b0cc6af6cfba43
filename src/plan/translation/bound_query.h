// A view's SELECT, parsed and bound by DuckDB on a session's snapshot, and what its rows depend on.
#pragma once

#include <duckdb/planner/binder.hpp>

#include "query/connection.h"
#include "query/function_stability.h"

namespace lakelet {

struct BoundQuery {
  duckdb::shared_ptr<duckdb::Binder> binder;
  /// The plan as it was bound. No optimizer has yet folded today's data or time into it.
  duckdb::unique_ptr<LogicalOperator> plan;
  Fields columns;
  std::vector<ViewInput> inputs{};
  ObjectUses uses{};
  Stability stability = Stability::inputs_only;
  /// The construct to blame, such as "random()", if `stability` is not `inputs_only`.
  std::string unstable_construct{};
  /// A construct that binding has fixed, though it may come out differently at the next refresh.
  std::string fixed_construct{};
  /// An aggregate of doubles, such as skewness, whose rounding follows the order of its rows; or empty.
  std::string rounding_aggregate{};
};

/// Throws InvalidInputError unless the text is one SELECT.
BoundQuery bind_query(Connection& connection, const SqlText& sql);

struct NamedColumns {
  /// The id of the table whose changes the scan follows; empty if it reads anything else.
  std::string followed_table{};
  Fields fields{};
};

/// For each scan of a query that is not yet optimized, the lake's columns that it names, in the order in which it does.
std::vector<NamedColumns> named_columns(const BoundQuery& query);

}  // namespace lakelet
