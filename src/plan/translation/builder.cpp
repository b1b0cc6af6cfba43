#include "plan/translation/builder.h"

#include <duckdb/planner/expression_iterator.hpp>
#include <numeric>

#include "columnar/row_encoder.h"
#include "plan/translation/joins.h"

namespace lakelet {
namespace {

using duckdb::BoundParameterExpression;
using duckdb::ExpressionIterator;

// A view has no parameters of its own, so each one stands for a call such as now(), which `bind_query` replaced.
bool uses_time(const Term& term) { return term->HasParameter(); }

bool is_time_alone(const Term& term) { return uses_time(term) && columns_in({term}).empty(); }

/// Splits each BETWEEN that uses the time into its two comparisons, which may become thresholds.
Terms split_time_ranges(const Terms& predicates) {
  Terms split;
  for (const Term& predicate : predicates) {
    if (!uses_time(predicate) || predicate->GetExpressionClass() != duckdb::ExpressionClass::BOUND_BETWEEN) {
      split.push_back(predicate);
      continue;
    }
    const auto& range = predicate->Cast<duckdb::BoundBetweenExpression>();
    split.push_back(compare(range.LowerComparisonType(), *range.input, *range.lower));
    split.push_back(compare(range.UpperComparisonType(), *range.input, *range.upper));
  }
  return split;
}

/// A comparison of a row's value, on the left, with a value of the time alone.
std::optional<JoinCondition> as_time_condition(const Term& predicate) {
  std::optional<JoinCondition> condition = as_condition(predicate);
  if (condition && is_time_alone(condition->left)) condition = condition->flipped();
  if (!condition || uses_time(condition->left) || !is_time_alone(condition->right)) return std::nullopt;
  return condition;
}

}  // namespace

Total total_of(const Aggregation& call) {
  switch (call.function) {
    case AggregateFunction::count_rows:
    case AggregateFunction::count:
      return Total::none;
    case AggregateFunction::sum:
    case AggregateFunction::avg:
      return call.argument.type().id() == LogicalTypeId::DOUBLE ? Total::real : Total::integer;
    case AggregateFunction::branch_value:
      return Total::value;
    case AggregateFunction::var_pop:
    case AggregateFunction::var_samp:
    case AggregateFunction::stddev_pop:
    case AggregateFunction::stddev_samp:
    case AggregateFunction::covar_pop:
    case AggregateFunction::covar_samp:
    case AggregateFunction::corr:
      break;
  }
  return Total::moments;
}

Rows SharedRows::use() const {
  SharedNode node{shared, std::vector<std::size_t>(columns.size())};
  std::iota(node.columns.begin(), node.columns.end(), 0);
  return {{std::move(node), types_of(columns)}, columns};
}

KeyedColumns::KeyedColumns(Terms key, const Terms& others) : terms_(std::move(key)), key_size_(terms_.size()) {
  for (const Term& term : others) add(term);
}

bool KeyedColumns::is_exact(std::size_t position) const {
  return position >= key_size_ || has_one_equality(terms_[position].type());
}

std::size_t KeyedColumns::add(const Term& term, std::size_t first) {
  for (std::size_t position = first; position < terms_.size(); ++position) {
    if (terms_[position] == term && is_exact(position)) return position;
  }
  terms_.push_back(term);
  return terms_.size() - 1;
}

Plan Builder::finish(Rows rows) {
  plan_.root = std::move(rows.node);
  return std::move(plan_);
}

Term Builder::fresh(const Term& like) {
  constexpr std::size_t longest_name = 60;
  const std::string name = like->GetName();
  return {like.type(), {fresh_table_index(), 0}, name.size() > longest_name ? "(...)" : name};
}

Terms Builder::fresh(const Terms& like) {
  Terms columns;
  for (const Term& term : like) columns.push_back(fresh(term));
  return columns;
}

ExpressionPtr Builder::hide_time(ExpressionPtr expression) {
  const LogicalType type = expression->return_type;
  auto hidden = make_uniq<BoundParameterExpression>(std::to_string(add_term(std::move(expression), hidden_times_)));
  hidden->return_type = type;
  hidden->parameter_data = duckdb::make_shared_ptr<duckdb::BoundParameterData>(duckdb::Value(type));
  return hidden;
}

Rows Builder::make(Operation operation, std::vector<Rows> inputs, Terms columns, std::string detail) {
  std::visit(
      [&](auto& specific) {
        if constexpr (requires { specific.state; }) specific.state = plan_.state_count;
      },
      operation);
  plan_.state_count += index_count(operation, inputs.size());
  Node node{std::move(operation), types_of(columns), {}, std::move(detail)};
  for (Rows& input : inputs) node.inputs.push_back(std::move(input.node));
  return {std::move(node), std::move(columns)};
}

Rows Builder::make(Operation operation, Rows input, Terms columns, std::string detail) {
  std::vector<Rows> inputs;
  inputs.push_back(std::move(input));
  return make(std::move(operation), std::move(inputs), std::move(columns), std::move(detail));
}

Rows Builder::make(Operation operation, Rows left, Rows right, Terms columns, std::string detail) {
  std::vector<Rows> inputs;
  inputs.push_back(std::move(left));
  inputs.push_back(std::move(right));
  return make(std::move(operation), std::move(inputs), std::move(columns), std::move(detail));
}

ExpressionPtr Builder::show_time(const Term& term) const {
  ExpressionPtr expression = term.copy();
  ExpressionIterator::VisitExpressionMutable<BoundParameterExpression>(
      expression, [&](BoundParameterExpression& hidden, ExpressionPtr& slot) {
        slot = hidden_times_.at(std::stoul(hidden.identifier)).copy();
      });
  return expression;
}

Rows Builder::clock(const Terms& terms) {
  ClockNode node;
  Terms shown;
  for (const Term& term : terms) shown.emplace_back(*node.expressions.emplace_back(show_time(term)));
  return make(std::move(node), std::vector<Rows>(), fresh(shown), describe(shown));
}

Rows Builder::add_clock(Rows input, Terms& terms) {
  if (std::ranges::none_of(terms, uses_time)) return input;
  // The largest parts that depend on the time alone: today's date moves less often than now() does.
  Terms times;
  Terms names;
  const std::function<void(ExpressionPtr&)> replace = [&](ExpressionPtr& expression) {
    if (!expression->HasParameter()) return;
    const Term term(*expression);
    if (!is_time_alone(term)) return ExpressionIterator::EnumerateChildren(*expression, replace);
    // DuckDB wipes the type of a hidden time in a filter that it offers to a scan.
    if (add_term(term, times) == names.size()) names.push_back(fresh(Term(show_time(term))));
    expression = names[add_term(term, times)].copy();
  };
  for (Term& term : terms) {
    ExpressionPtr expression = term.copy();
    replace(expression);
    term = std::move(expression);
  }
  Rows time = clock(times);
  time.columns = names;
  const Terms needed = input.columns + names;
  return join(*this, std::move(input), std::move(time), {}, needed);
}

Rows Builder::project(Rows input, Terms values, Terms names) {
  input = add_clock(std::move(input), values);
  if (values == input.columns) return {std::move(input.node), std::move(names)};
  ProjectNode node;
  for (const Term& value : values) node.expressions.push_back(resolve(value, input.columns));
  return make(std::move(node), std::move(input), std::move(names), describe(values));
}

Rows Builder::project_keyed(Rows input, const KeyedColumns& keyed) {
  Terms names;
  for (const Term& term : keyed.terms()) {
    names.push_back(term.is_column() && keyed.is_exact(names.size()) && !contains(names, term) ? term : fresh(term));
  }
  return project(std::move(input), keyed.terms(), std::move(names));
}

Rows Builder::filter(Rows input, const Terms& predicates) {
  const auto apply = [&](Terms terms) {
    if (terms.empty()) return;
    input = add_clock(std::move(input), terms);
    const Terms columns = input.columns;
    FilterNode node{resolve(all_of(terms), columns)};
    input = make(std::move(node), std::move(input), columns, describe(terms, " AND "));
  };
  Terms timeless;
  Terms timed;
  std::vector<JoinCondition> thresholds;
  for (const Term& predicate : split_time_ranges(predicates)) {
    if (const std::optional<JoinCondition> condition = as_time_condition(predicate)) {
      thresholds.push_back(*condition);
    } else {
      (uses_time(predicate) ? timed : timeless).push_back(predicate);
    }
  }
  apply(timeless);
  for (const auto& [value, comparison, limit] : thresholds) {
    Rows time = clock({limit});
    const JoinRule rule{.conditions = {{value, comparison, time.columns[0]}}};
    const Terms columns = input.columns;
    input = keep(join(*this, std::move(input), std::move(time), rule, columns), columns);
  }
  apply(timed);
  return input;
}

Rows Builder::union_all(std::vector<Rows> inputs) {
  if (inputs.size() == 1) return std::move(inputs[0]);
  const Terms columns = inputs.at(0).columns;
  return make(UnionNode{}, std::move(inputs), columns);
}

std::size_t Builder::reserve_shared() {
  plan_.shared.push_back({ConstantNode{}, {}});
  return plan_.shared.size() - 1;
}

SharedRows Builder::share(Rows rows) {
  plan_.shared.push_back(std::move(rows.node));
  return {plan_.shared.size() - 1, std::move(rows.columns)};
}

Rows Builder::group(Rows input, const Terms& groups, const std::vector<Aggregation>& calls, bool identical) {
  AggregateNode node{groups.size(), identical, {}, {}};
  Terms values = groups;
  Terms columns = fresh(groups);
  for (const Aggregation& call : calls) {
    columns.push_back(fresh(null_of(call.type)));
    std::size_t argument = 0;
    if (call.function != AggregateFunction::count_rows) {
      const Total total = total_of(call);
      const auto serves = [&] {
        return values[groups.size() + argument] == call.argument &&
               (total == Total::none || total == node.arguments[argument]);
      };
      while (argument < node.arguments.size() && !serves()) ++argument;
      if (argument == node.arguments.size()) {
        values.push_back(call.argument);
        node.arguments.push_back(total);
      }
    }
    node.calls.push_back({call.function, argument});
  }
  return make(std::move(node), project(std::move(input), values, fresh(values)), std::move(columns),
              groups.empty() ? "" : "by " + describe(groups));
}

Rows Builder::top(Rows input, const Terms& groups, const Term& order, const Terms& needed, TopNode top) {
  top.groups = groups.size();
  Rows sorted = project_keyed(std::move(input), KeyedColumns(groups + Terms{order}, needed));
  Terms columns = sorted.columns;
  if (top.numbered) columns.push_back(fresh(bigint(0)));
  const std::string detail =
      fmt::format("{}{} by {}{}", top.limit, top.ranking == Ranking::row_number ? "" : " with ties", order->ToString(),
                  groups.empty() ? "" : " for each " + describe(groups));
  return make(top, std::move(sorted), std::move(columns), detail);
}

}  // namespace lakelet
