#include "plan/columns.h"

#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "base/errors.h"

namespace lakelet {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::BoundReferenceExpression;
using duckdb::ExpressionIterator;

void resolve(ExpressionPtr& expression, const Bindings& bindings) {
  ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
      expression, [&](BoundColumnRefExpression& column, ExpressionPtr& slot) {
        const auto found = std::ranges::find(bindings, column.binding);
        invariant(found != bindings.end(), "an operator's input has the columns that it uses");
        slot = duckdb::make_uniq<BoundReferenceExpression>(column.GetAlias(), column.return_type,
                                                           static_cast<idx_t>(found - bindings.begin()));
      });
}

bool is_column(const ExpressionPtr& expression) {
  return expression->GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF;
}

idx_t column_of(const ExpressionPtr& expression) { return expression->Cast<BoundReferenceExpression>().index; }

}  // namespace

void add_bindings(const duckdb::Expression& expression, Bindings& bindings) {
  ExpressionIterator::VisitExpression<BoundColumnRefExpression>(expression,
                                                                [&](const BoundColumnRefExpression& column) {
                                                                  if (!contains(bindings, column.binding))
                                                                    bindings.push_back(column.binding);
                                                                });
}

std::size_t add_expression(ExpressionPtr expression, Expressions& expressions) {
  const auto found = std::ranges::find_if(expressions, [&](const auto& known) { return known->Equals(*expression); });
  const auto position = static_cast<std::size_t>(found - expressions.begin());
  if (found == expressions.end()) expressions.push_back(std::move(expression));
  return position;
}

Node project(BoundNode input, Expressions expressions) {
  Node node{ProjectNode{}, {}};
  std::vector<std::string> texts;
  bool keeps_input = expressions.size() == input.bindings.size();
  for (ExpressionPtr& expression : expressions) {
    resolve(expression, input.bindings);
    keeps_input = keeps_input && is_column(expression) && column_of(expression) == texts.size();
    texts.push_back(expression->ToString());
    node.types.push_back(expression->return_type);
  }
  if (keeps_input) return std::move(input.node);
  node.detail = fmt::to_string(fmt::join(texts, ", "));
  node.operation = ProjectNode{std::move(expressions)};
  node.inputs.push_back(std::move(input.node));
  return node;
}

BoundNode filter(BoundNode input, Expressions predicates) {
  if (predicates.empty()) return input;
  auto all = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_AND);
  std::ranges::move(predicates, std::back_inserter(all->children));
  ExpressionPtr predicate = all->children.size() == 1 ? std::move(all->children[0]) : std::move(all);
  resolve(predicate, input.bindings);
  Node node{.operation = FilterNode{}, .types = input.node.types, .detail = predicate->ToString()};
  node.operation = FilterNode{std::move(predicate)};
  node.inputs.push_back(std::move(input.node));
  return {std::move(node), std::move(input.bindings)};
}

}  // namespace lakelet
