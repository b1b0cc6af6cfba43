// GROUP BY with any aggregates.
#pragma once

#include "plan/translation/builder.h"

namespace lakelet {

/// Whether the result of the aggregate function of that name depends on the order of its rows.
bool follows_row_order(const std::string& function);
/// Plans GROUP BY. `calls` are DuckDB's bound aggregates. The columns are new: the groups, then the results.
Rows aggregate(Builder& builder, Rows input, const Terms& groups, const Terms& calls);

/// Whether the result may depend on the order in which the rows come.
bool depends_on_row_order(const duckdb::BoundAggregateExpression& call);

}  // namespace lakelet
