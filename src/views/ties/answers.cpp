#include "views/ties/answers.h"

#include <duckdb/catalog/catalog_entry/aggregate_function_catalog_entry.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_unnest.hpp>
#include <duckdb/planner/operator/logical_window.hpp>

#include "plan/retirement/time_functions.h"
#include "plan/translation/translator.h"
#include "views/ties/shuffles.h"

namespace lakelet {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::ExpressionIterator;

/// Null unless the expression is one of their columns.
const Cell* cell_of(const Answers& answers, const Expression& expression) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) return nullptr;
  const auto name =
      std::ranges::find(answers.names, expression.Cast<BoundColumnRefExpression>().binding, &Term::binding);
  if (name == answers.names.end()) return nullptr;
  return &answers.cells[static_cast<std::size_t>(name - answers.names.begin())];
}

/// The doubt that the expression has in the rows in which it is only shuffled.
Term doubt_if_shuffled(const Answers& answers, const Expression& expression) {
  if (const Cell* cell = cell_of(answers, expression)) return cell->doubt;
  const Expression* text = wrapped_text(expression);
  return text != nullptr ? doubt_if_shuffled(answers, *text) : constant_of(Doubt::shuffled);
}

}  // namespace

Term constant_of(Doubt doubt) { return duckdb::Value::UTINYINT(static_cast<std::uint8_t>(doubt)); }

bool is_never(const Term& flag_or_doubt) {
  if (flag_or_doubt->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT) return false;
  const duckdb::Value* value = constant_in(*flag_or_doubt);
  return value == nullptr || !value->GetValue<bool>();
}

Term either(const Terms& flags) {
  Terms possible;
  for (const Term& flag : flags) {
    if (!is_never(flag)) add_term(flag, possible);
  }
  return any_of(possible);
}

Term unless(const Term& exception, const Term& flag) {
  return is_never(exception) || is_never(flag) ? flag : if_then(exception, boolean(false), flag);
}

Term is_doubted(const Cell& cell) { return is_never(cell.doubt) ? boolean(false) : is_not_null(cell.doubt); }

Term is_open(const Cell& cell) {
  return is_never(cell.doubt) ? boolean(false)
                              : compare(ExpressionType::COMPARE_EQUAL, cell.doubt, constant_of(Doubt::open));
}

Cell doubted_if(const Term& flag, Doubt doubt, Cell cell) {
  if (!is_never(flag)) cell.doubt = if_then(flag, constant_of(doubt), cell.doubt);
  return cell;
}

Term TieAnalysis::aggregate(const std::string& function, const Terms& arguments, const Term& filter) const {
  auto& entry = duckdb::Catalog::GetEntry<duckdb::AggregateFunctionCatalogEntry>(context, SYSTEM_CATALOG,
                                                                                 DEFAULT_SCHEMA, function);
  duckdb::vector<ExpressionPtr> children;
  for (const Term& argument : arguments) children.push_back(argument.copy());
  duckdb::FunctionBinder binder(context);
  duckdb::ErrorData error;
  const duckdb::optional_idx overload = binder.BindFunction(function, entry.functions, types_of(arguments), error);
  if (!overload.IsValid()) error.Throw();
  return binder.BindAggregateFunction(entry.functions.GetFunctionByOffset(overload.GetIndex()), std::move(children),
                                      filter == boolean(true) ? nullptr : filter.copy());
}

Term Answers::depends_on_doubt(const Expression& expression) const {
  if (const Cell* cell = cell_of(*this, expression)) return is_doubted(*cell);
  Terms flags;
  ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) {
    flags.push_back(ignores_shuffle(expression, child) ? is_more_than_shuffled(child) : depends_on_doubt(child));
  });
  return either(flags);
}

Term Answers::is_more_than_shuffled(const Expression& expression) const {
  if (const Cell* cell = cell_of(*this, expression)) return is_open(*cell);
  Terms flags;
  ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) {
    const bool bears_shuffle = ignores_shuffle(expression, child) || passes_shuffle(expression, child);
    flags.push_back(bears_shuffle ? is_more_than_shuffled(child) : depends_on_doubt(child));
  });
  return either(flags);
}

Term Answers::value_of(const Expression& expression) const {
  ExpressionPtr copy = expression.Copy();
  ExpressionIterator::VisitExpressionMutable<BoundColumnRefExpression>(
      copy, [&](BoundColumnRefExpression& column, ExpressionPtr& slot) {
        if (const Cell* cell = cell_of(*this, column)) slot = cell->value.copy();
      });
  return copy;
}

Cell Answers::evaluate(const Expression& expression) const {
  if (const Cell* cell = cell_of(*this, expression)) return *cell;
  const Term is_in_doubt = depends_on_doubt(expression);
  Cell cell{value_of(expression)};
  if (is_never(is_in_doubt)) return cell;
  const Term is_unknown = is_more_than_shuffled(expression);
  if (is_unknown != is_in_doubt) cell.doubt = if_then(is_in_doubt, doubt_if_shuffled(*this, expression), cell.doubt);
  // The expression might fail on a value that no answer has.
  cell.value = if_then(is_unknown, null_of(cell.value.type()), cell.value);
  return doubted_if(is_unknown, Doubt::open, cell);
}

GroupKeys Answers::evaluate_keys(const duckdb::vector<ExpressionPtr>& expressions) const {
  std::vector<Cell> keys;
  Terms certain;
  Terms doubts;
  for (const ExpressionPtr& expression : expressions) {
    const Cell& key = keys.emplace_back(evaluate(*expression));
    doubts.push_back(is_doubted(key));
    if (is_never(key.doubt)) certain.push_back(key.value);
  }
  return {std::move(keys), std::move(certain), either(doubts)};
}

void Answers::rebind(LogicalOperator& source) const {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(source, [&](auto* part) { *part = value_of(**part).copy(); });
}

Term Answers::with_arguments(const Expression& call) const {
  ExpressionPtr copy = call.Copy();
  ExpressionIterator::EnumerateChildren(*copy,
                                        [&](ExpressionPtr& argument) { argument = evaluate(*argument).value.copy(); });
  return copy;
}

Terms Answers::slots() const {
  Terms slots;
  for (const Cell& cell : cells) slots.push_back(cell.value);
  for (const Cell& cell : cells) slots.push_back(cell.doubt);
  return slots + Terms{is_optional};
}

std::vector<bool> Answers::used_slots() const {
  std::vector<bool> used;
  for (const Term& slot : slots()) used.push_back(used.size() < cells.size() || !is_never(slot));
  return used;
}

void Answers::project(const std::vector<bool>& used) {
  duckdb::vector<ExpressionPtr> columns;
  for (std::size_t i = 0; const Term& slot : slots()) {
    if (used[i++]) columns.push_back(slot.copy());
  }
  plan =
      stack(make_uniq<duckdb::LogicalProjection>(analysis->fresh_table_index(), std::move(columns)), std::move(plan));
  read_slots(used);
}

void Answers::read_slots(const std::vector<bool>& used) {
  plan->ResolveOperatorTypes();
  const Terms columns = columns_of(*plan);
  const std::size_t count = used.size() / 2;
  auto column = columns.begin();
  cells.clear();
  while (cells.size() < count) cells.push_back({*column++});
  for (std::size_t i = 0; i < count; ++i) {
    if (used[count + i]) cells[i].doubt = *column++;
  }
  is_optional = used.back() ? *column : boolean(false);
}

void Answers::keep_if(const Term& condition) {
  plan = stack(make_uniq<duckdb::LogicalFilter>(condition.copy()), std::move(plan));
}

void Answers::give_up_if(const Term& flag) {
  if (is_never(flag)) return;
  analysis->may_give_up = true;
  const Term failure = call(analysis->context, "error", {duckdb::Value("a tie cannot be followed")});
  keep_if(if_then(flag,
                  duckdb::BoundCastExpression::AddCastToType(analysis->context, failure.copy(), LogicalType::BOOLEAN),
                  boolean(true)));
}

Term Answers::add_window(const Term& call) {
  const idx_t index = analysis->fresh_table_index();
  plan = stack(make_uniq<duckdb::LogicalWindow>(index), std::move(plan));
  plan->expressions.push_back(call.copy());
  return {call.type(), {index, 0}};
}

Term Answers::add_total(const Term& aggregate, const Terms& partition) {
  const ExpressionPtr copy = aggregate.copy();
  auto& source = copy->Cast<duckdb::BoundAggregateExpression>();
  auto total = make_uniq<duckdb::BoundWindowExpression>(ExpressionType::WINDOW_AGGREGATE, aggregate.type(),
                                                        make_uniq<duckdb::AggregateFunction>(source.function),
                                                        std::move(source.bind_info));
  total->children = std::move(source.children);
  total->filter_expr = std::move(source.filter);
  total->start = duckdb::WindowBoundary::UNBOUNDED_PRECEDING;
  total->end = duckdb::WindowBoundary::UNBOUNDED_FOLLOWING;
  for (const Term& key : partition) total->partitions.push_back(key.copy());
  return add_window(std::move(total));
}

Term Answers::anywhere(const Term& flag, const Terms& partition) {
  return is_never(flag) ? flag : add_total(analysis->aggregate("bool_or", {flag}), partition);
}

Terms Answers::expand_if(const Term& flag, const Terms& lists) {
  const idx_t index = analysis->fresh_table_index();
  plan = stack(make_uniq<duckdb::LogicalUnnest>(index), std::move(plan));
  const auto add = [&](const Term& list) {
    const LogicalType& type = ListType::GetChildType(list.type());
    auto item = make_uniq<duckdb::BoundUnnestExpression>(type);
    item->child = list.copy();
    plan->expressions.push_back(std::move(item));
    return Term(type, {index, plan->expressions.size() - 1});
  };
  Terms items;
  for (const Term& list : lists) items.push_back(add(if_then(flag, list, null_of(list.type()))));
  // This list of one item keeps the other rows.
  add(duckdb::Value::LIST(LogicalType::BOOLEAN, {duckdb::Value::BOOLEAN(true)}));
  is_optional = either({is_optional, flag});
  return items;
}

}  // namespace lakelet
