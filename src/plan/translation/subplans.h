// Builds the small logical plans that operators hand to DuckDB.
#pragma once

#include <duckdb/planner/logical_operator.hpp>

#include "plan/translation/builder.h"

namespace lakelet {

using OperatorPtr = duckdb::unique_ptr<duckdb::LogicalOperator>;

/// Stands for the rows that the operator will give.
OperatorPtr make_leaf(std::size_t table_index, const Types& types);

/// `parent`, with `child` under it.
OperatorPtr stack(OperatorPtr parent, OperatorPtr child);

ExpressionPtr column_at(std::size_t position, const LogicalType& type);

/// A copy of an aggregate, window function or UNNEST whose arguments are columns of `keyed`, where they are
/// added. Constants stay, since some functions insist on them.
ExpressionPtr with_arguments_in(const Term& call, KeyedColumns& keyed);

/// Stores `root` over one leaf for `types` at the bottom of its first inputs.
Subplan finish_subplan(Builder& builder, OperatorPtr root, const Types& types);

}  // namespace lakelet
