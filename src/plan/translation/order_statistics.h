// The aggregates that depend on where values stand among their group's: quantiles and the mode.
#pragma once

#include "plan/translation/builder.h"

namespace lakelet {

/// Describes a call of median, quantile_cont or quantile_disc. Returns nothing for any other call, and for a type whose
/// encoding does not sort as DuckDB sorts it here.
std::optional<QuantileCall> as_quantile(const duckdb::BoundAggregateExpression& call);

/// Computes `calls`, which `as_quantile` accepts and which differ at most in their function and fractions. The columns
/// are new: the groups, then the results. A group without values has no row.
Rows quantiles(Builder& builder, Rows input, const Terms& groups, const Terms& calls);

/// Whether the call is a mode that leaves a tie open, or settles it by the values themselves.
bool is_plain_mode(const duckdb::BoundAggregateExpression& call);

/// Computes such a call. The columns are new: the groups, then the result. A group without values has no row.
Rows mode(Builder& builder, Rows input, const Terms& groups, const duckdb::BoundAggregateExpression& call);

}  // namespace lakelet
