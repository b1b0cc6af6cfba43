// Which of DuckDB's operators and aggregates have a delta rule. Each function here throws NoDeltaRule, naming the
// construct as the query's author would.
#pragma once

#include "plan/plan.h"

namespace duckdb {
class BoundAggregateExpression;
}

namespace lakelet {

/// Looks at that one operator, not at its inputs.
void require_delta_rule(duckdb::LogicalOperator& source);

/// For a type whose values are grouped or joined on.
void require_key_type(const LogicalType& type);

/// The function, and its argument if it has one.
std::pair<AggregateFunction, ExpressionPtr> linear_aggregate(const duckdb::BoundAggregateExpression& call);

}  // namespace lakelet
