#include "views/failures/culprit.h"

#include <duckdb/planner/expression_iterator.hpp>

namespace lakelet {
namespace {

using duckdb::ExpressionClass;

// These are the starts of messages that no one row causes.
constexpr const char* sum_overflow = "a sum overflows";
constexpr const char* duckdb_sum_overflow = "overflow in hugeint";
constexpr const char* variance_overflow = "a variance is out of range";
constexpr const char* several_rows = "More than one row returned by a subquery";

bool throws_again(ClientContext& context, const Catch& caught, const Term& part) {
  try {
    caught.evaluate(context, part);
    return false;
  } catch (const std::exception& error) {
    return bare_message(duckdb::ErrorData(error).RawMessage(), "") == caught.message;
  }
}

/// Returns the operand of `whole` that throws, if it is one of them. Adds the conditions that lead there to `tests`.
std::optional<Term> throwing_operand(ClientContext& context, const Catch& caught, const Term& whole, Terms& tests) {
  if (whole->GetExpressionClass() == ExpressionClass::BOUND_CASE) {
    // A branch that is not taken might throw just the same.
    const auto& choice = whole->Cast<duckdb::BoundCaseExpression>();
    for (const duckdb::BoundCaseCheck& check : choice.case_checks) {
      Term test = *check.when_expr;
      if (throws_again(context, caught, test)) return test;
      tests.push_back(test);
      if (duckdb::Value::NotDistinctFrom(caught.evaluate(context, if_then(test, boolean(true), boolean(false))),
                                         duckdb::Value::BOOLEAN(true))) {
        return *check.then_expr;
      }
    }
    return *choice.else_expr;
  }
  std::optional<Term> found;
  duckdb::ExpressionIterator::EnumerateChildren(*whole, [&](const Expression& operand) {
    if (!found && throws_again(context, caught, operand)) found = operand;
  });
  return found;
}

/// Returns words that the messages of the expression's own errors have, in small letters.
std::vector<std::string> telling_words(const Expression& expression) {
  std::string name;
  switch (expression.GetExpressionClass()) {
    case ExpressionClass::BOUND_CAST:
      return {"convert", "cast", "field"};
    case ExpressionClass::BOUND_FUNCTION:
      name = expression.Cast<duckdb::BoundFunctionExpression>().function.name;
      break;
    case ExpressionClass::BOUND_AGGREGATE:
      name = expression.Cast<duckdb::BoundAggregateExpression>().function.name;
      break;
    case ExpressionClass::BOUND_WINDOW:
      if (const auto& call = expression.Cast<duckdb::BoundWindowExpression>().aggregate) name = call->name;
      break;
    default:
      break;
  }
  if (name.empty()) return {};
  if (name == "+") return {"overflow in addition"};
  if (name == "-") return {"overflow in subtraction", "overflow in negation"};
  if (name == "*") return {"overflow in multiplication"};
  if (name == "strptime") return {"format specifier"};
  if (name.starts_with("json") || name.starts_with("->")) return {"json"};
  if (name.starts_with("var") || name.starts_with("stddev") || name == "corr") return {variance_overflow};
  if (!is_one_of(name, {"sum", "avg"})) return {name};
  if (expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) return {};
  // Only a sum of 128-bit values can overflow.
  bool is_wide = false;
  duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& argument) {
    is_wide = is_wide || argument.return_type.InternalType() == PhysicalType::INT128;
  });
  return is_wide ? std::vector<std::string>{sum_overflow, duckdb_sum_overflow} : std::vector<std::string>();
}

bool is_pointed_to(const Expression& expression, const std::string& message) {
  bool is_named = std::ranges::any_of(telling_words(expression),
                                      [&](const std::string& word) { return StringUtil::Contains(message, word); });
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const Expression& operand) { is_named = is_named || is_pointed_to(operand, message); });
  return is_named;
}

}  // namespace

Culprit find_culprit(ClientContext& context, const Catch& caught) {
  Culprit culprit{caught.probe->site.label, as_clause(caught.message), "fix the value, or use try() to get NULL", {}};
  Term part = caught.probe->expression;
  while (true) {
    // A filter that was moved below a projection has the column's expression in it.
    if (part->HasAlias() && !culprit.label.starts_with("column ")) culprit.label = "column " + part->GetAlias();
    if (Terms columns = columns_in({part}); !columns.empty()) culprit.columns = std::move(columns);
    Terms tests;
    const std::optional<Term> operand = throwing_operand(context, caught, part, tests);
    if (!operand) break;
    // A part without columns, such as error('negative'), throws because of the conditions around it.
    if (Terms columns = columns_in(tests); !columns.empty()) culprit.columns = std::move(columns);
    part = *operand;
  }
  if (part->GetExpressionClass() == ExpressionClass::BOUND_CAST && !part.type().IsJSONType()) {
    const duckdb::Value value = caught.evaluate(context, *part->Cast<duckdb::BoundCastExpression>().child);
    if (!value.type().IsNested()) culprit.problem = describe_refused_cast(context, value, part.type());
    culprit.hint = "fix the value, or use try_cast";
  } else if (part->GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
    const std::string& name = part->Cast<duckdb::BoundFunctionExpression>().function.name;
    if (name == "error") culprit.hint = "fix the data, or the condition under which the query fails";
    if (name == "strptime") culprit.hint = "fix the value or the format, or use try_strptime";
    if (caught.message.starts_with("Overflow")) culprit.hint = "fix the value, or cast it to a wider type";
  }
  return culprit;
}

bool is_about_many_rows(const std::string& message) {
  return message.starts_with(sum_overflow) || message.starts_with(variance_overflow) ||
         message.starts_with(several_rows);
}

bool may_have_overflowed(const Expression& aggregate, const std::string& message) {
  if (aggregate.GetExpressionClass() != ExpressionClass::BOUND_AGGREGATE) return false;
  const std::vector<std::string> words = telling_words(aggregate);
  const std::string lower = StringUtil::Lower(message);
  return std::ranges::any_of(words, [&](const std::string& word) {
    return is_one_of(word, {sum_overflow, duckdb_sum_overflow, variance_overflow}) && lower.starts_with(word);
  });
}

std::vector<Suspect> likely_suspects(const std::vector<Suspect>& suspects, const std::string& message) {
  const std::string lower = StringUtil::Lower(message);
  std::vector<Suspect> likely = suspects;
  std::erase_if(likely, [&](const Suspect& suspect) {
    return suspect.expression ? !is_pointed_to(**suspect.expression, lower) : !message.starts_with(several_rows);
  });
  return likely.empty() && !is_about_many_rows(message) ? suspects : likely;
}

}  // namespace lakelet
