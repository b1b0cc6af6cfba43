// GROUP BY with any aggregates.
#pragma once

#include "plan/translation/builder.h"

namespace lakelet {

/// Returns nothing unless the call is made of totals, which rows can be added to and taken out of.
std::optional<AggregateFunction> linear_function(const duckdb::BoundAggregateExpression& call);
/// The one argument of a linear aggregate, NULL for the rows that it leaves out.
Term linear_argument(ClientContext& context, const Terms& arguments, Terms conditions);
inline Terms filter_of(const duckdb::BoundAggregateExpression& call) {
  return call.filter ? Terms{*call.filter} : Terms();
}

/// An aggregate that picks the value of the row with the least or the greatest rank.
struct Pick {
  Term value;
  Term rank;
  bool wants_least = true;
  /// What a row needs to take part, besides the call's FILTER.
  Terms conditions;
};

std::optional<Pick> as_pick(ClientContext& context, const duckdb::BoundAggregateExpression& call);

/// The aggregate that a window applies to each frame, without any order.
Term as_aggregate(const duckdb::BoundWindowExpression& window);

/// Whether the result of the aggregate function of that name depends on the order of its rows.
bool follows_row_order(const std::string& function);
/// Plans GROUP BY. `calls` are DuckDB's bound aggregates. The columns are new: the groups, then the results.
Rows aggregate(Builder& builder, Rows input, const Terms& groups, const Terms& calls);

/// Whether the result may depend on the order in which the rows come.
bool depends_on_row_order(const duckdb::BoundAggregateExpression& call);

}  // namespace lakelet
