#include "plan/translation/pairing.h"

#include "columnar/row_encoder.h"
#include "plan/translation/ranges.h"
#include "plan/translation/windows.h"

namespace lakelet {
namespace {

using JoinConditions = std::vector<JoinCondition>;

struct Key {
  explicit Key(const JoinConditions& conditions) {
    for (const JoinCondition& condition : conditions) {
      left.push_back(condition.left);
      right.push_back(condition.right);
      terms.push_back(condition.term());
      matches.push_back(condition.comparison == ExpressionType::COMPARE_EQUAL ? KeyMatch::equal
                                                                              : KeyMatch::not_distinct);
    }
  }

  Terms left;
  Terms right;
  Terms terms;
  std::vector<KeyMatch> matches;
};

Rows project_side(Builder& builder, Rows side, const Terms& leading, const Terms& needed) {
  const KeyedColumns keyed(leading, intersection(needed, side.columns));
  return builder.project_keyed(std::move(side), keyed);
}

/// Whether the node has about one row for each value of a key of that size, as a scalar subquery does.
bool is_summary(Builder& builder, const Node& node, std::size_t key_size) {
  return std::visit(
      Overloaded{[](const ClockNode&) { return true; },
                 [&](const AggregateNode& aggregate) { return aggregate.groups <= key_size; },
                 [&](const TopNode& top) {
                   return top.groups <= key_size && top.limit == 1 && top.ranking == Ranking::row_number;
                 },
                 [&](const SharedNode& shared) { return is_summary(builder, builder.shared(shared.shared), key_size); },
                 [&](const ProjectNode&) { return is_summary(builder, node.inputs[0], key_size); },
                 [&](const FilterNode&) { return is_summary(builder, node.inputs[0], key_size); },
                 [](const auto&) { return false; }},
      node.operation);
}

Rows threshold(Builder& builder, Rows rows, Rows limits, const JoinConditions& equalities, const JoinCondition& range,
               const Terms& needed) {
  const Key key(equalities);
  rows = project_side(builder, std::move(rows), key.left + Terms{range.left}, needed);
  limits = project_side(builder, std::move(limits), key.right + Terms{range.right}, {});
  const Terms columns = rows.columns;
  return builder.make(ThresholdNode{key.matches, range.comparison}, std::move(rows), std::move(limits), columns,
                      describe(key.terms + Terms{range.term()}, " AND "));
}

/// Projects a side to its key, its bounds and the columns `needed`, and says where the bounds are.
RangeSide project_bounds(Builder& builder, Rows& rows, const Terms& key, const RangeBounds& bounds,
                         const Terms& needed) {
  Terms sorted{bounds.start};
  RangeSide side{.end = add_term(bounds.end, sorted)};
  if (bounds.least) side.least = add_term(*bounds.least, sorted);
  if (bounds.greatest) side.greatest = add_term(*bounds.greatest, sorted);
  side.sorted = sorted.size();
  rows = project_side(builder, builder.filter(std::move(rows), bounds.conditions), key + sorted, needed);
  // A bound may be a long expression that the query does not have.
  if (!std::ranges::all_of(sorted, &Term::is_column)) rows.node.detail = "the bounds of the search";
  return side;
}

Rows range_join(Builder& builder, Rows left, Rows right, const Key& key, const JoinRanges& ranges,
                const Terms& predicates, const Terms& needed) {
  const Terms used = needed + columns_in(predicates);
  RangeJoinNode node{key.matches, ranges.kind, project_bounds(builder, left, key.left, ranges.left, used),
                     project_bounds(builder, right, key.right, ranges.right, used)};
  const Terms columns = left.columns + right.columns;
  return builder.filter(builder.make(std::move(node), std::move(left), std::move(right), columns,
                                     describe(key.terms + predicates, " AND ")),
                        predicates);
}

// Each right row is the partner for an interval, from its own time to its neighbour's.
Rows join_as_of(Builder& builder, Rows left, Rows right, const Key& key, const JoinCondition& nearest,
                const Term& until, const Terms& needed) {
  const Term before_next =
      any_of({is_null(until), compare(duckdb::NegateComparisonExpression(nearest.comparison), nearest.left, until)});
  const Term& lower = wants_greater(nearest.comparison) ? nearest.right : until;
  const Term& upper = wants_greater(nearest.comparison) ? until : nearest.right;
  const JoinRanges ranges{{.start = nearest.left, .least = nearest.left, .conditions = {is_not_null(nearest.left)}},
                          {.start = upper,
                           .least = lower,
                           .greatest = upper,
                           .conditions = {is_not_null(nearest.right),
                                          compare(ExpressionType::COMPARE_DISTINCT_FROM, nearest.right, until)}},
                          RangeKind::disjoint};
  return range_join(builder, std::move(left), std::move(right), key, ranges, {nearest.term(), before_next}, needed);
}

// With a further condition, the partner depends on more than the left's time, so the right's rows have no intervals.
Rows join_nearest(Builder& builder, Rows left, Rows right, const Key& key, const JoinCondition& nearest,
                  Terms predicates, const Terms& needed) {
  left = builder.add_clock(std::move(left), predicates);
  const Terms used = needed + columns_in(predicates);
  const auto project = [&](Rows side, const Terms& own_key, const Term& time) {
    const Term order = sort_key(builder.context(), time, !wants_greater(nearest.comparison));
    return project_side(builder, builder.filter(std::move(side), {is_not_null(time)}), own_key + Terms{order}, used);
  };
  left = project(std::move(left), key.left, nearest.left);
  right = project(std::move(right), key.right, nearest.right);
  const Terms columns = left.columns + right.columns;
  const Term has_partner = is_not_null(right.columns[key.right.size()]);
  const bool is_strict = nearest.comparison == ExpressionType::COMPARE_LESSTHAN ||
                         nearest.comparison == ExpressionType::COMPARE_GREATERTHAN;
  NearestNode node{key.matches, is_strict, resolve(all_of(predicates), columns)};
  return builder.filter(builder.make(std::move(node), std::move(left), std::move(right), columns,
                                     describe(key.terms + predicates, " AND ")),
                        {has_partner});
}

}  // namespace

Rows join_on_key(Builder& builder, Rows left, Rows right, const JoinConditions& conditions, JoinNode node,
                 const Terms& needed, bool identical) {
  const Key key(conditions);
  node.key = key.matches;
  if (identical) {
    std::ranges::fill(node.key, KeyMatch::identical);
    const Terms left_columns = columns_in(key.left + intersection(needed, left.columns));
    const Terms right_columns = columns_in(key.right + intersection(needed, right.columns));
    left = builder.keep(std::move(left), left_columns);
    right = builder.keep(std::move(right), right_columns);
  } else {
    left = project_side(builder, std::move(left), key.left, needed);
    right = project_side(builder, std::move(right), key.right, needed);
  }
  const Terms columns = left.columns + right.columns;
  return builder.make(std::move(node), std::move(left), std::move(right), columns, describe(key.terms, " AND "));
}

Rows add_intervals(Builder& builder, Rows right, JoinRule& rule) {
  JoinConditions equalities;
  JoinConditions others;
  for (const JoinCondition& condition : rule.conditions)
    (condition.is_equality() ? equalities : others).push_back(condition);
  if (!rule.predicates.empty() || others.size() != 1 || !is_range(others[0])) return right;
  rule.until = builder.fresh(others[0].right);
  const Terms columns = right.columns;
  return add_neighbour(builder, std::move(right), Key(equalities).right, others[0].right,
                       wants_greater(others[0].comparison), *rule.until, columns);
}

// The join is done for the distinct values of the left's columns in the condition. Each left row then finds its
// partners by those values, as by a key.
Rows pair_with_single(Builder& builder, Rows left, Rows right, const JoinRule& rule, const Terms& needed) {
  const Terms deciding = intersection(columns_in(rule.terms()), left.columns);
  Terms values = deciding;
  for (const Term& column : deciding) {
    // The condition may tell apart what a key does not, such as a month and 30 days.
    if (!has_one_equality(column.type())) values.push_back(cast_to(builder.context(), column, LogicalType::VARCHAR));
  }
  if (values.empty()) values.push_back(boolean(true));
  const SharedRows shared = builder.share(std::move(left));
  Rows distinct = builder.group(shared.use(), values);
  std::ranges::copy(deciding, distinct.columns.begin());
  const Terms kept = distinct.columns + intersection(needed, right.columns);
  Rows partners = builder.keep(inner_join(builder, std::move(distinct), std::move(right), rule, kept), kept);
  JoinConditions key;
  for (const Term& value : values) {
    Term& name = partners.columns[key.size()];
    name = builder.fresh(name);
    key.push_back({value, ExpressionType::COMPARE_NOT_DISTINCT_FROM, name});
  }
  return join_on_key(builder, shared.use(), std::move(partners), key, {.key = {}, .keeps_left = true, .single = true},
                     needed);
}

bool makes_threshold(Builder& builder, const Rows& right, const JoinRule& rule, const JoinCondition& then) {
  return is_range(then) && rule.is_on_key_alone() && !rule.conditions.empty() &&
         (rule.type == duckdb::JoinType::SINGLE || is_summary(builder, right.node, rule.conditions.size()));
}

// The join is done for the left's distinct keys, so a value that moves does not pass through each of its rows.
Rows compare_with_partner(Builder& builder, Rows left, Rows right, const JoinRule& rule, const JoinCondition& then,
                          const Terms& needed) {
  const SharedRows rows = builder.share(std::move(left));
  Rows keys = builder.group(rows.use(), Key(rule.conditions).left);
  JoinConditions to_right = rule.conditions;
  JoinConditions to_left;
  for (JoinCondition& condition : to_right) {
    to_left.push_back({condition.left, ExpressionType::COMPARE_NOT_DISTINCT_FROM, keys.columns[to_left.size()]});
    condition.left = to_left.back().right;
  }
  const Terms used = keys.columns + columns_in({then.right});
  Rows limits = join_on_key(builder, std::move(keys), std::move(right), to_right,
                            {.key = {}, .keeps_left = true, .single = rule.type == duckdb::JoinType::SINGLE}, used);
  return threshold(builder, rows.use(), std::move(limits), to_left, then, needed);
}

Rows inner_join(Builder& builder, Rows left, Rows right, const JoinRule& rule, const Terms& needed) {
  JoinConditions equalities;
  JoinConditions ranges;
  Terms predicates = rule.predicates;
  for (const JoinCondition& condition : rule.conditions) {
    if (condition.is_equality()) {
      equalities.push_back(condition);
      continue;
    }
    predicates.push_back(condition.term());
    if (is_range(condition)) ranges.push_back(condition);
  }
  if (rule.until) {
    return join_as_of(builder, std::move(left), std::move(right), Key(equalities), ranges[0], *rule.until, needed);
  }
  if (rule.as_of) {
    const JoinCondition& nearest = *std::ranges::find_if(rule.conditions, &JoinCondition::is_inequality);
    return join_nearest(builder, std::move(left), std::move(right), Key(equalities), nearest, predicates, needed);
  }
  if (ranges.size() == 1 && predicates.size() == 1) {
    const auto is_limit = [&](const Rows& side) {
      return intersection(needed, side.columns).empty() && is_summary(builder, side.node, equalities.size());
    };
    if (is_limit(right)) return threshold(builder, std::move(left), std::move(right), equalities, ranges[0], needed);
    if (is_limit(left)) {
      std::ranges::transform(equalities, equalities.begin(), &JoinCondition::flipped);
      return threshold(builder, std::move(right), std::move(left), equalities, ranges[0].flipped(), needed);
    }
  }
  // If one side has a single row for each key, a join on the key alone forms no more pairs than there are rows.
  const bool is_key_enough = !equalities.empty() && (is_summary(builder, left.node, equalities.size()) ||
                                                     is_summary(builder, right.node, equalities.size()));
  const std::optional<JoinRanges> bounds = ranges_of(builder.context(), rule, left.columns, right.columns);
  if (bounds && (!is_key_enough || bounds->is_two_sided)) {
    return range_join(builder, std::move(left), std::move(right), Key(equalities), *bounds, predicates, needed);
  }
  return builder.filter(
      join_on_key(builder, std::move(left), std::move(right), equalities, {}, needed + columns_in(predicates)),
      predicates);
}

}  // namespace lakelet
