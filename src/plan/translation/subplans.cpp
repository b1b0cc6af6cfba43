#include "plan/translation/subplans.h"

#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_column_data_get.hpp>

#include "plan/stored_plan.h"

namespace lakelet {

OperatorPtr make_leaf(std::size_t table_index, const Types& types) {
  // DuckDB has no rows without columns; the operators add this one.
  const Types stored = types.empty() ? Types{LogicalType::BOOLEAN} : types;
  return make_uniq<duckdb::LogicalColumnDataGet>(
      table_index, stored, make_uniq<ColumnDataCollection>(duckdb::Allocator::DefaultAllocator(), stored));
}

OperatorPtr stack(OperatorPtr parent, OperatorPtr child) {
  parent->children.push_back(std::move(child));
  return parent;
}

ExpressionPtr column_at(std::size_t position, const LogicalType& type) {
  return make_uniq<duckdb::BoundReferenceExpression>(type, position);
}

ExpressionPtr with_arguments_in(const Term& call, KeyedColumns& keyed) {
  ExpressionPtr copy = call.copy();
  duckdb::ExpressionIterator::EnumerateChildren(*copy, [&](ExpressionPtr& argument) {
    if (!argument->IsFoldable()) argument = column_at(keyed.add(*argument), argument->return_type);
  });
  return copy;
}

Subplan finish_subplan(Builder& builder, OperatorPtr root, const Types& types) {
  LogicalOperator* bottom = root.get();
  while (!bottom->children.empty()) bottom = bottom->children[0].get();
  const std::size_t leaf = builder.fresh_table_index();
  bottom->children.push_back(make_leaf(leaf, types));
  return write_subplan(builder.context(), *root, {leaf});
}

}  // namespace lakelet
