#include "plan/term.h"

#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "base/add_once.h"
#include "base/errors.h"

namespace lakelet {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::ExpressionIterator;

Term null_test(ExpressionType test, const Term& term) {
  auto expression = make_uniq<duckdb::BoundOperatorExpression>(test, LogicalType::BOOLEAN);
  expression->children.push_back(term.copy());
  return expression;
}

Term conjunction(ExpressionType kind, const Terms& terms) {
  if (terms.empty()) return boolean(kind == ExpressionType::CONJUNCTION_AND);
  if (terms.size() == 1) return terms[0];
  auto expression = make_uniq<duckdb::BoundConjunctionExpression>(kind);
  for (const Term& term : terms) expression->children.push_back(term.copy());
  return expression;
}

}  // namespace

bool Term::operator==(const Term& other) const {
  if (is_column() && other.is_column()) return binding() == other.binding();
  // DuckDB calls the constants 0.0 and -0.0 equal, and their texts tell them apart.
  return type() == other.type() && expression_->Equals(*other) && expression_->ToString() == other->ToString();
}

Terms terms_of(const duckdb::vector<ExpressionPtr>& expressions) {
  Terms terms;
  for (const ExpressionPtr& expression : expressions) terms.emplace_back(*expression);
  return terms;
}

Terms operator+(Terms first, const Terms& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::size_t add_term(const Term& term, Terms& terms) { return add_once(term, terms); }

Terms columns_in(const Terms& terms) {
  Terms columns;
  std::set<std::pair<idx_t, idx_t>> seen;
  for (const Term& term : terms) {
    ExpressionIterator::VisitExpression<BoundColumnRefExpression>(*term, [&](const BoundColumnRefExpression& column) {
      if (seen.emplace(column.binding.table_index, column.binding.column_index).second) columns.emplace_back(column);
    });
  }
  return columns;
}

Terms intersection(const Terms& terms, const Terms& others) {
  Terms shared = terms;
  std::erase_if(shared, [&](const Term& term) { return !contains(others, term); });
  return shared;
}

Types types_of(const Terms& terms) {
  Types types;
  for (const Term& term : terms) types.push_back(term.type());
  return types;
}

std::string describe(const Terms& terms, const char* separator) {
  std::vector<std::string> texts;
  for (const Term& term : terms) texts.push_back(term->ToString());
  return fmt::to_string(fmt::join(texts, separator));
}

ExpressionPtr resolve(const Term& term, const Terms& columns) {
  ExpressionPtr expression = term.copy();
  ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
      expression, [&](BoundColumnRefExpression& column, ExpressionPtr& slot) {
        const auto found = std::ranges::find(columns, column.binding, &Term::binding);
        invariant(found != columns.end(), "an operator's input has the columns that it uses");
        slot = make_uniq<duckdb::BoundReferenceExpression>(column.GetAlias(), column.return_type,
                                                           static_cast<idx_t>(found - columns.begin()));
      });
  return expression;
}

Term compare(ExpressionType comparison, const Term& left, const Term& right) {
  return make_uniq<duckdb::BoundComparisonExpression>(comparison, left.copy(), right.copy());
}

Term is_null(const Term& term) { return null_test(ExpressionType::OPERATOR_IS_NULL, term); }

Term is_not_null(const Term& term) { return null_test(ExpressionType::OPERATOR_IS_NOT_NULL, term); }

Term all_of(const Terms& terms) { return conjunction(ExpressionType::CONJUNCTION_AND, terms); }

Term any_of(const Terms& terms) { return conjunction(ExpressionType::CONJUNCTION_OR, terms); }

Term if_then(const Term& condition, const Term& then, const Term& otherwise) {
  return make_uniq<duckdb::BoundCaseExpression>(condition.copy(), then.copy(), otherwise.copy());
}

Term null_on_error(const Term& term) {
  auto expression = make_uniq<duckdb::BoundOperatorExpression>(ExpressionType::OPERATOR_TRY, term.type());
  expression->children.push_back(term.copy());
  return expression;
}

Term cast_to(ClientContext& context, const Term& term, const LogicalType& type) {
  return duckdb::BoundCastExpression::AddCastToType(context, term.copy(), type);
}

Term call(ClientContext& context, const std::string& function, const Terms& arguments) {
  duckdb::vector<ExpressionPtr> children;
  for (const Term& argument : arguments) children.push_back(argument.copy());
  duckdb::ErrorData error;
  ExpressionPtr bound =
      duckdb::FunctionBinder(context).BindScalarFunction("main", function, std::move(children), error);
  if (!bound) error.Throw();
  return bound;
}

Term collated(ClientContext& context, const Term& term) {
  ExpressionPtr expression = term.copy();
  duckdb::ExpressionBinder::PushCollation(context, expression, term.type());
  return expression;
}

Term sort_key(ClientContext& context, const duckdb::vector<duckdb::BoundOrderByNode>& orders) {
  if (orders.empty()) return boolean(true);
  // The row encoding is itself in this order, and shorter.
  if (orders.size() == 1 && orders[0].GetOrderModifier() == "ASC NULLS LAST" &&
      !orders[0].expression->return_type.IsNested()) {
    return *orders[0].expression;
  }
  Terms arguments;
  for (const duckdb::BoundOrderByNode& order : orders) {
    arguments.emplace_back(*order.expression);
    arguments.emplace_back(duckdb::Value(order.GetOrderModifier()));
  }
  return call(context, "create_sort_key", arguments);
}

Term sort_key(ClientContext& context, const Term& term, bool ascending) {
  duckdb::vector<duckdb::BoundOrderByNode> orders;
  orders.emplace_back(ascending ? duckdb::OrderType::ASCENDING : duckdb::OrderType::DESCENDING,
                      duckdb::OrderByNullType::NULLS_LAST, term.copy());
  return sort_key(context, orders);
}

}  // namespace lakelet
