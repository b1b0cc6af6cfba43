#include "query/parameters/portable_plans.h"

#include <duckdb/execution/operator/join/physical_hash_join.hpp>
#include <duckdb/execution/operator/order/physical_top_n.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/filter/dynamic_filter.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <duckdb/planner/operator/logical_merge_into.hpp>
#include <duckdb/planner/operator/logical_update.hpp>

#include "columnar/expressions/lambdas.h"
#include "query/catalog/lake_table.h"
#include "query/function_stability.h"

namespace lakelet {
namespace {

/// Sorted aggregates, `list_sort` and `setseed` refer to the connection that bound them, and `localtimestamp` keeps the
/// time of that. A lambda may hide any of them.
bool may_recall_its_binding(const Expression& expression) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_AGGREGATE)
    return expression.Cast<duckdb::BoundAggregateExpression>().order_bys != nullptr;
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return false;
  const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  return call.bind_info && (call.return_type.id() == LogicalTypeId::LIST || lambda_of(call) != nullptr ||
                            stability_of(call) != Stability::inputs_only);
}

bool is_portable_expression(const Expression& expression) {
  // A time gets the offset that its zone has at the moment of binding.
  bool is = !may_recall_its_binding(expression) &&
            !duckdb::TypeVisitor::Contains(expression.return_type, LogicalTypeId::TIME_TZ);
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const Expression& child) { is = is && is_portable_expression(child); });
  return is;
}

/// DuckDB's visitors pass over these.
std::span<const ExpressionPtr> defaults_of(const LogicalOperator& node) {
  switch (node.type) {
    case duckdb::LogicalOperatorType::LOGICAL_INSERT:
      return node.Cast<duckdb::LogicalInsert>().bound_defaults;
    case duckdb::LogicalOperatorType::LOGICAL_UPDATE:
      return node.Cast<duckdb::LogicalUpdate>().bound_defaults;
    case duckdb::LogicalOperatorType::LOGICAL_MERGE_INTO:
      return node.Cast<duckdb::LogicalMergeInto>().bound_defaults;
    default:
      return {};
  }
}

}  // namespace

bool is_portable(LogicalOperator& plan) {
  if (plan.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
    const LakeTable* table = LakeTable::of(plan.Cast<duckdb::LogicalGet>());
    if (table == nullptr || table->pinned()) return false;
  }
  bool is = std::ranges::all_of(defaults_of(plan), [](const auto& value) { return is_portable_expression(*value); });
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](ExpressionPtr* expression) { is = is && is_portable_expression(**expression); });
  return is && std::ranges::all_of(plan.children, [](const auto& child) { return is_portable(*child); });
}

bool is_portable(const duckdb::PhysicalOperator& plan) {
  using enum duckdb::PhysicalOperatorType;
  // The only extensions are the lake's writes.
  static constexpr std::array known{TABLE_SCAN,
                                    EXPRESSION_SCAN,
                                    DUMMY_SCAN,
                                    EMPTY_RESULT,
                                    FILTER,
                                    PROJECTION,
                                    LIMIT,
                                    STREAMING_LIMIT,
                                    ORDER_BY,
                                    TOP_N,
                                    HASH_JOIN,
                                    CROSS_PRODUCT,
                                    HASH_GROUP_BY,
                                    PERFECT_HASH_GROUP_BY,
                                    UNGROUPED_AGGREGATE,
                                    UNION,
                                    EXTENSION};
  if (std::ranges::count(known, plan.type) == 0) return false;
  for (const duckdb::PhysicalOperator& child : plan.children) {
    if (!is_portable(child)) return false;
  }
  return true;
}

void forget_execution(duckdb::PhysicalOperator& plan) {
  for (duckdb::PhysicalOperator& child : plan.children) forget_execution(child);
  // These two hand filters to the scans below them, which might start before the next execution has replaced those.
  if (plan.type == duckdb::PhysicalOperatorType::HASH_JOIN) {
    if (const auto& pushdown = plan.Cast<duckdb::PhysicalHashJoin>().filter_pushdown) {
      for (const auto& scan : pushdown->probe_info) scan.dynamic_filters->ClearFilters(plan);
    }
  } else if (plan.type == duckdb::PhysicalOperatorType::TOP_N) {
    if (const auto& bound = plan.Cast<duckdb::PhysicalTopN>().dynamic_filter) bound->Reset();
  }
  plan.sink_state.reset();
  plan.op_state.reset();
}

}  // namespace lakelet
