#include "query/known_faults.h"

#include <duckdb/function/aggregate/distributive_function_utils.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>

namespace lakelet {
namespace {

class SubqueryComparisons final : public duckdb::LogicalOperatorVisitor {
 public:
  void VisitOperator(LogicalOperator& node) override {
    if (node.type == duckdb::LogicalOperatorType::LOGICAL_COMPARISON_JOIN) {
      for (duckdb::JoinCondition& condition : node.Cast<duckdb::LogicalComparisonJoin>().conditions) {
        note(condition.left, condition.comparison, *condition.right);
      }
    }
    LogicalOperatorVisitor::VisitOperator(node);
  }

  bool has_order = false;
  /// One side of each test for a difference.
  std::vector<ExpressionPtr*> differing;

 protected:
  using LogicalOperatorVisitor::VisitReplace;
  ExpressionPtr VisitReplace(duckdb::BoundComparisonExpression& comparison, ExpressionPtr* /*slot*/) override {
    note(comparison.left, comparison.GetExpressionType(), *comparison.right);
    return nullptr;
  }

 private:
  void note(ExpressionPtr& left, ExpressionType comparison, const Expression& right) {
    if (left->IsFoldable() || right.IsFoldable()) return;
    if (comparison == ExpressionType::COMPARE_NOTEQUAL || comparison == ExpressionType::COMPARE_DISTINCT_FROM) {
      differing.push_back(&left);
    } else if (comparison != ExpressionType::COMPARE_EQUAL && comparison != ExpressionType::COMPARE_NOT_DISTINCT_FROM) {
      has_order = true;
    }
  }
};

// DuckDB tries to turn a correlated subquery into a plain join, one comparison at a time, and gives up at a `<`. If it
// has passed a `<>` by then, it leaves that one applied twice, so that NOT EXISTS keeps rows which have a partner. It
// does not try unless each comparison is between two bare columns.
void guard_correlated_comparisons(LogicalOperator& subquery) {
  SubqueryComparisons found;
  found.VisitOperator(subquery);
  if (!found.has_order) return;
  for (ExpressionPtr* side : found.differing) {
    if ((*side)->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) continue;
    auto same = make_uniq<duckdb::BoundOperatorExpression>(ExpressionType::OPERATOR_COALESCE, (*side)->return_type);
    same->children.push_back(std::move(*side));
    *side = std::move(same);
  }
}

// DuckDB's count(*) subtracts the edges of a frame, which is negative if the end is before the start.
void count_values_instead(duckdb::BoundWindowExpression& call) {
  if (!call.aggregate || !call.children.empty() || !call.start_expr || call.start != call.end) return;
  *call.aggregate = duckdb::CountFunctionBase::GetFunction();
  call.children.push_back(make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(true)));
}

/// Whether the rows come straight from one scan, in the same pipeline as the operator that reads them.
bool streams_from_scan(const LogicalOperator& node) {
  using enum duckdb::LogicalOperatorType;
  if (node.type == LOGICAL_GET) return node.children.empty();
  const bool is_hash_join = node.type == LOGICAL_COMPARISON_JOIN &&
                            std::ranges::count(node.Cast<duckdb::LogicalComparisonJoin>().conditions,
                                               ExpressionType::COMPARE_EQUAL, &duckdb::JoinCondition::comparison) != 0;
  const bool streams = is_hash_join || node.type == LOGICAL_PROJECTION || node.type == LOGICAL_FILTER;
  return streams && streams_from_scan(*node.children[0]);
}

}  // namespace

void avoid_known_faults(LogicalOperator& plan) {
  for (const auto& child : plan.children) avoid_known_faults(*child);
  if (plan.type == duckdb::LogicalOperatorType::LOGICAL_DELIM_JOIN) guard_correlated_comparisons(*plan.children[1]);
  if (plan.type != duckdb::LogicalOperatorType::LOGICAL_WINDOW) return;
  for (const ExpressionPtr& call : plan.expressions) count_values_instead(call->Cast<duckdb::BoundWindowExpression>());
}

void withhold_early_bloom_filters(LogicalOperator& plan) {
  using enum duckdb::LogicalOperatorType;
  for (const auto& child : plan.children) withhold_early_bloom_filters(*child);
  if (plan.type != LOGICAL_COMPARISON_JOIN && plan.type != LOGICAL_DELIM_JOIN) return;
  auto& filters = plan.Cast<duckdb::LogicalComparisonJoin>().filter_pushdown;
  // DuckDB makes a Bloom filter only for a build side that it knows to be filtered.
  if (filters && !streams_from_scan(plan)) filters->build_side_has_filter = false;
}

}  // namespace lakelet
