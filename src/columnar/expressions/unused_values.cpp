#include "columnar/expressions/unused_values.h"

#include <array>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>

#include "columnar/expressions/lambdas.h"

namespace lakelet {
namespace {

/// These are the common functions of text, for which computing each value once saves the most.
bool takes_any_value(const duckdb::BoundFunctionExpression& call) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"~~",     "!~~",   "~~*",    "!~~*",  "contains",  "prefix",  "suffix",     "starts_with",    "ends_with",
       "lower",  "upper", "trim",   "ltrim", "rtrim",     "length",  "strlen",     "left",           "right",
       "substr", "||",    "concat", "md5",   "substring", "replace", "split_part", "regexp_matches", "regexp_extract"});
  return std::ranges::count(names, call.function.name) != 0 && !call.children.empty() &&
         call.children[0]->return_type.id() == LogicalTypeId::VARCHAR && !call.children[0]->IsFoldable();
}

}  // namespace

void skip_unused_values(Expression& expression) {
  duckdb::ExpressionIterator::EnumerateChildren(expression, [](Expression& child) { skip_unused_values(child); });
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_FUNCTION) return;
  auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
  if (const duckdb::ListLambdaBindData* lambda = lambda_of(call)) skip_unused_values(*lambda->lambda_expr);
  if (!takes_any_value(call)) call.function.SetFallible();
}

void skip_unused_values(LogicalOperator& plan) {
  for (const auto& child : plan.children) skip_unused_values(*child);
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [](ExpressionPtr* expression) { skip_unused_values(**expression); });
}

ExpressionPtr skipping_unused_values(const Expression& expression) {
  ExpressionPtr copy = expression.Copy();
  skip_unused_values(*copy);
  return copy;
}

}  // namespace lakelet
