// Connects DuckDB's way of naming a column, by binding, with the plan's, by position.
#pragma once

#include <duckdb/planner/column_binding.hpp>

#include "plan/plan.h"

namespace lakelet {

using Bindings = duckdb::vector<duckdb::ColumnBinding>;
using Expressions = std::vector<ExpressionPtr>;

/// A node, and the binding of each of its columns.
struct BoundNode {
  Node node;
  Bindings bindings;
};

inline bool contains(const Bindings& bindings, const duckdb::ColumnBinding& binding) {
  return std::ranges::find(bindings, binding) != bindings.end();
}

/// Adds those that it refers to and that are not there yet.
void add_bindings(const duckdb::Expression& expression, Bindings& bindings);

/// Adds it unless an equal one is there, and gives its position.
std::size_t add_expression(ExpressionPtr expression, Expressions& expressions);

/// These take expressions over `input`'s bindings.
Node project(BoundNode input, Expressions expressions);
BoundNode filter(BoundNode input, Expressions predicates);

}  // namespace lakelet
