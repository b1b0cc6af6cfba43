#include "query/correlated_comparisons.h"

#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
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

}  // namespace

void guard_correlated_comparisons(LogicalOperator& plan) {
  for (const auto& child : plan.children) guard_correlated_comparisons(*child);
  if (plan.type != duckdb::LogicalOperatorType::LOGICAL_DELIM_JOIN) return;
  SubqueryComparisons found;
  found.VisitOperator(*plan.children[1]);
  if (!found.has_order) return;
  for (ExpressionPtr* side : found.differing) {
    if ((*side)->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) continue;
    auto same = make_uniq<duckdb::BoundOperatorExpression>(ExpressionType::OPERATOR_COALESCE, (*side)->return_type);
    same->children.push_back(std::move(*side));
    *side = std::move(same);
  }
}

}  // namespace lakelet
