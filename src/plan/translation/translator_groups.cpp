// The operators of a logical plan that work on groups of rows, and the orders that those depend on.
#include "plan/translation/aggregates.h"
#include "plan/translation/sets.h"
#include "plan/translation/translator.h"
#include "plan/translation/windows.h"

namespace lakelet {
namespace {

using Kind = duckdb::LogicalOperatorType;

/// Gives the greatest rank that the predicates let through in one of the columns, if they plainly say so. It takes out
/// a predicate that says no more than that.
std::optional<std::uint64_t> take_upper_bound(const Terms& columns, Terms& predicates) {
  for (auto predicate = predicates.begin(); predicate != predicates.end(); ++predicate) {
    std::optional<JoinCondition> bound = as_condition(*predicate);
    if (bound && contains(columns, bound->right)) bound = bound->flipped();
    const bool is_between = (*predicate)->GetExpressionClass() == duckdb::ExpressionClass::BOUND_BETWEEN;
    if (is_between) {
      const auto& range = (*predicate)->Cast<duckdb::BoundBetweenExpression>();
      bound = {*range.input, range.UpperComparisonType(), *range.upper};
    }
    const auto from_above = {ExpressionType::COMPARE_EQUAL, ExpressionType::COMPARE_LESSTHAN,
                             ExpressionType::COMPARE_LESSTHANOREQUALTO};
    if (!bound || !contains(columns, bound->left) || std::ranges::count(from_above, bound->comparison) == 0 ||
        bound->right->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT) {
      continue;
    }
    const duckdb::Value& value = bound->right->Cast<duckdb::BoundConstantExpression>().value;
    if (value.IsNull()) continue;
    std::int64_t limit = std::max<std::int64_t>(value.GetValue<std::int64_t>(), 0);
    if (bound->comparison == ExpressionType::COMPARE_LESSTHAN && limit > 0) --limit;
    if (!is_between && (bound->comparison != ExpressionType::COMPARE_EQUAL || limit == 1)) predicates.erase(predicate);
    return limit;
  }
  return std::nullopt;
}

/// The columns of a window that have the same ranking as the call with that number, as when a query both shows it and
/// filters by it. There are none unless a top k can give that ranking.
Terms columns_of_ranking(LogicalOperator& window, std::size_t number) {
  const auto& call = window.expressions[number]->Cast<duckdb::BoundWindowExpression>();
  const std::optional<Ranking> ranking = ranking_of(call);
  if (!ranking) return {};
  const Terms columns = columns_of(window);
  Terms same;
  for (std::size_t i = 0; i < window.expressions.size(); ++i) {
    const auto& other = window.expressions[i]->Cast<duckdb::BoundWindowExpression>();
    if (Term(other) == Term(call)) {
      same.push_back(columns[columns.size() - window.expressions.size() + i]);
    } else if (ranking == Ranking::row_number && call.KeysAreCompatible(other)) {
      // One operator must break the ties for all the calls of this order.
      return {};
    }
  }
  return same;
}

/// Takes out a predicate that compares the two sides of a left join, if nothing else uses the right one.
std::optional<JoinCondition> take_comparison_of_sides(LogicalOperator& source, Terms& predicates, const Terms& needed) {
  if (source.type != Kind::LOGICAL_COMPARISON_JOIN && source.type != Kind::LOGICAL_DELIM_JOIN) return std::nullopt;
  const duckdb::JoinType type = source.Cast<duckdb::LogicalJoin>().join_type;
  if (type != duckdb::JoinType::LEFT && type != duckdb::JoinType::SINGLE) return std::nullopt;
  const Terms right = columns_of(*source.children[1]);
  const auto uses_right = [&](const Term& term) { return !intersection(columns_in({term}), right).empty(); };
  if (std::ranges::count_if(needed + predicates, uses_right) != 1) return std::nullopt;
  const auto found = std::ranges::find_if(predicates, uses_right);
  std::optional<JoinCondition> condition = found != predicates.end() ? as_condition(*found) : std::nullopt;
  if (condition && uses_right(condition->left)) condition = condition->flipped();
  if (!condition || uses_right(condition->left) || !std::ranges::all_of(columns_in({condition->right}), uses_right)) {
    return std::nullopt;
  }
  predicates.erase(found);
  return condition;
}

/// What GROUPING() gives: a bit for each of its arguments, set if the grouping set leaves that one out.
Term grouping_value(const duckdb::unsafe_vector<idx_t>& arguments, const duckdb::GroupingSet& set) {
  std::int64_t bits = 0;
  for (const idx_t group : arguments) bits = 2 * bits + (set.contains(group) ? 0 : 1);
  return bigint(bits);
}

}  // namespace

Rows Translator::filter(LogicalOperator& source, const Terms& needed) {
  Terms predicates = terms_of(source.expressions);
  LogicalOperator& child = *source.children[0];
  const bool passes_order = intersection(needed, columns_of(child)) != needed;
  if (const auto then = passes_order ? std::nullopt : take_comparison_of_sides(child, predicates, needed)) {
    return builder_.filter(join(child, columns_in(needed + predicates), then), predicates);
  }
  if (is_join(child) && !is_constant(child)) {
    return builder_.filter(join(child, columns_in(needed + predicates), std::nullopt, predicates), predicates);
  }
  const bool has_ranks = child.type == Kind::LOGICAL_WINDOW && !is_ordinality(child) && !is_constant(child);
  for (std::size_t number = 0; has_ranks && number < child.expressions.size(); ++number) {
    const Terms ranks = columns_of_ranking(child, number);
    const std::optional<std::uint64_t> limit = take_upper_bound(ranks, predicates);
    if (!limit) continue;
    const Terms used = columns_in(needed + predicates);
    const TopNode top{.limit = *limit,
                      .ranking = *ranking_of(child.expressions[number]->Cast<duckdb::BoundWindowExpression>()),
                      .numbered = !intersection(used, ranks).empty()};
    return builder_.filter(window(child.Cast<duckdb::LogicalWindow>(), columns_in(Terms{ranks[0]} + used), top),
                           predicates);
  }
  return builder_.filter(input(child, needed + predicates), predicates);
}

Rows Translator::aggregate(duckdb::LogicalAggregate& source, const Terms& needed) {
  const Terms groups = terms_of(source.groups);
  LogicalOperator& child = *source.children[0];
  const std::optional<Orders> stable = stable_order_of(source, source.aggregate_index, needed);
  Terms calls;
  for (const Term& column : needed) {
    if (column.binding().table_index != source.aggregate_index) continue;
    ExpressionPtr expression = source.expressions[column.binding().column_index]->Copy();
    if (const std::optional<UnorderedCall> call = UnorderedCall::of(source, *expression)) {
      const std::string construct = call->function() + "() without ORDER BY";
      if (!call->is_distinct()) {
        call->set_order(stable ? settled_order(child, *stable, construct) : inherited_order(child, construct));
      } else {
        if (!stable || !call->order_by_value() || !settled_order(child, {}, construct).empty())
          unordered_construct_ = construct;
      }
    }
    calls.emplace_back(std::move(expression));
  }
  duckdb::vector<duckdb::GroupingSet> sets = source.grouping_sets;
  if (sets.empty()) {
    duckdb::GroupingSet& all = sets.emplace_back();
    for (idx_t group = 0; group < groups.size(); ++group) all.insert(group);
  }
  Rows rows = input(child, groups + calls);
  const std::optional<SharedRows> shared =
      sets.size() > 1 ? std::optional(builder_.share(std::move(rows))) : std::nullopt;

  std::vector<Rows> parts;
  for (const duckdb::GroupingSet& set : sets) {
    Terms key;
    for (const idx_t group : set) key.push_back(groups[group]);
    Rows part = lakelet::aggregate(builder_, shared ? shared->use() : std::exchange(rows, {}), key, calls);
    Terms results;
    std::size_t next_call = key.size();
    for (const Term& column : needed) {
      const auto [table, index] = column.binding();
      if (table == source.aggregate_index) {
        results.push_back(part.columns[next_call++]);
      } else if (table != source.group_index) {
        results.push_back(grouping_value(source.grouping_functions[index], set));
      } else {
        results.push_back(set.contains(index) ? part.columns[std::distance(set.begin(), set.find(index))]
                                              : null_of(column.type()));
      }
    }
    parts.push_back(builder_.project(std::move(part), results, needed));
  }
  return builder_.union_all(std::move(parts));
}

Rows Translator::window(duckdb::LogicalWindow& source, const Terms& needed, const std::optional<TopNode>& top) {
  if (is_ordinality(source)) return recompute(source);
  LogicalOperator& child = *source.children[0];
  const std::optional<Orders> stable = stable_order_of(source, source.window_index, needed);
  Terms calls;
  Terms names;
  Terms passed;
  for (const Term& column : needed) {
    if (column.binding().table_index != source.window_index) {
      passed.push_back(column);
      continue;
    }
    ExpressionPtr expression = source.expressions[column.binding().column_index]->Copy();
    auto& call = expression->Cast<duckdb::BoundWindowExpression>();
    const std::string construct = "a window function without ORDER BY";
    const std::optional<UnorderedCall> unordered = stable ? UnorderedCall::of(source, call) : std::nullopt;
    if (unordered && !unordered->is_distinct()) {
      unordered->set_order(settled_order(child, *stable, construct));
    } else if (unordered && settled_order(child, {}, construct).empty()) {
      if (!unordered->order_by_value()) unordered_construct_ = construct;
    } else if (depends_on_row_order(call) && call.GetAlias() != "delim_index") {
      // DuckDB numbers the outer rows of some correlated subqueries as delim_index, just to tell them apart.
      const auto numbering = {ExpressionType::WINDOW_ROW_NUMBER, ExpressionType::WINDOW_LAG,
                              ExpressionType::WINDOW_LEAD};
      if (std::ranges::count(numbering, call.GetExpressionType()) == 0) unordered_construct_ = construct;
      Orders orders = inherited_order(child, construct);
      follow_order(call, stable && !unordered ? settled_order(child, *stable, construct) : std::move(orders));
    }
    calls.emplace_back(std::move(expression));
    names.push_back(column);
  }
  Rows rows = input(*source.children[0], passed + calls);
  if (top) return keep_first_ranks(builder_, std::move(rows), calls, names, passed, *top);
  return add_windows(builder_, std::move(rows), calls, names, passed);
}

Rows Translator::limit(duckdb::LogicalLimit& source, const Terms& needed) {
  const auto rows_of = [](const duckdb::BoundLimitNode& node, std::uint64_t if_unset) -> std::optional<std::uint64_t> {
    if (node.Type() == duckdb::LimitNodeType::UNSET) return if_unset;
    return node.Type() == duckdb::LimitNodeType::CONSTANT_VALUE ? std::optional(node.GetConstantValue()) : std::nullopt;
  };
  const std::optional<std::uint64_t> offset = rows_of(source.offset_val, 0);
  const std::optional<std::uint64_t> count = rows_of(source.limit_val, INT64_MAX);
  // Under EXISTS, which needs no column, any rows will do.
  const Term order = needed.empty()
                         ? boolean(true)
                         : sort_key(builder_.context(), inherited_order(*source.children[0], "LIMIT without ORDER BY"));
  if (!offset || !count) return recompute_limit(source, order, needed);
  return builder_.top(input(*source.children[0], needed + Terms{order}), {}, order, needed,
                      {.offset = *offset, .limit = *count});
}

Rows Translator::distinct(duckdb::LogicalDistinct& source, const Terms& needed) {
  const Terms key = terms_of(source.distinct_targets);
  Term order = boolean(true);
  if (source.order_by) {
    order = sort_key(builder_.context(), source.order_by->orders);
  } else if (source.distinct_type == duckdb::DistinctType::DISTINCT_ON && intersection(needed, key) != needed) {
    order = sort_key(builder_.context(), inherited_order(*source.children[0], "DISTINCT ON without ORDER BY"));
  }
  return distinct_on(builder_, input(*source.children[0], needed + key + Terms{order}), key, order, needed);
}

}  // namespace lakelet
