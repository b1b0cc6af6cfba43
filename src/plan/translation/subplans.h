// Builds the small logical plans that operators hand to DuckDB.
#pragma once

#include <duckdb/planner/logical_operator.hpp>

#include "plan/translation/builder.h"

namespace lakelet {

using OperatorPtr = duckdb::unique_ptr<LogicalOperator>;

/// Makes a leaf that stands for the rows that the operator will hand to the subplan.
OperatorPtr make_leaf(std::size_t table_index, const Types& types);

/// Puts `child` under `parent`, and returns `parent`.
OperatorPtr stack(OperatorPtr parent, OperatorPtr child);

ExpressionPtr column_at(std::size_t position, const LogicalType& type);

/// Copies an aggregate, window function or UNNEST, with its arguments replaced by columns that it adds to `keyed`.
/// Constants stay, since some functions insist on them.
ExpressionPtr with_arguments_in(const Term& call, KeyedColumns& keyed);

/// Serializes `root`, after putting a leaf with the columns `types` at the bottom of its chain of first inputs.
Subplan finish_subplan(Builder& builder, OperatorPtr root, const Types& types);

}  // namespace lakelet
