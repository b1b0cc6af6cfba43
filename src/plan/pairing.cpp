#include "plan/pairing.h"

#include "plan/windows.h"

namespace lakelet {
namespace {

using Conditions = std::vector<Condition>;

/// Whether an index can answer it: the encoding of the values is in the order that it compares them.
bool is_range(const Condition& condition) {
  return (wants_greater(condition.comparison) || wants_greater(condition.flipped().comparison)) &&
         !condition.left.type().IsNested() && condition.left.type().id() != LogicalTypeId::BIT;
}

struct Key {
  explicit Key(const Conditions& conditions) {
    for (const Condition& condition : conditions) {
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

Rows arrange_side(Builder& builder, Rows side, const Terms& leading, const Terms& needed) {
  const Arrangement arrangement(leading, intersection(needed, side.columns));
  return builder.arrange(std::move(side), arrangement);
}

/// Whether it has about one row for each value of a key of that size, as a scalar subquery does.
bool is_summary(Builder& builder, const Node& node, std::size_t key_size) {
  return std::visit(
      Overloaded{[](const ClockNode&) { return true; },
                 [&](const AggregateNode& aggregate) { return aggregate.groups <= key_size; },
                 [&](const TopNode& top) { return top.groups <= key_size && top.limit == 1; },
                 [&](const SharedNode& shared) { return is_summary(builder, builder.shared(shared.shared), key_size); },
                 [&](const ProjectNode&) { return is_summary(builder, node.inputs[0], key_size); },
                 [&](const FilterNode&) { return is_summary(builder, node.inputs[0], key_size); },
                 [](const auto&) { return false; }},
      node.operation);
}

Rows threshold(Builder& builder, Rows rows, Rows limits, const Conditions& equalities, const Condition& range,
               const Terms& needed) {
  const Key key(equalities);
  rows = arrange_side(builder, std::move(rows), key.left + Terms{range.left}, needed);
  limits = arrange_side(builder, std::move(limits), key.right + Terms{range.right}, {});
  const Terms columns = rows.columns;
  return builder.make(ThresholdNode{key.matches, range.comparison}, std::move(rows), std::move(limits), columns,
                      describe(key.terms + Terms{range.term()}, " AND "));
}

/// A side's point, and the bounds that it puts on its partners' points.
struct Reach {
  Term point;
  Term least = null_of(point.type());
  Term greatest = null_of(point.type());
};

Rows range_join(Builder& builder, Rows left, const Reach& from_left, Rows right, const Reach& from_right,
                const Key& key, bool disjoint, const Terms& predicates, const Terms& needed) {
  const Terms used = needed + columns_in(predicates);
  left = arrange_side(builder, std::move(left), key.left + Terms{from_left.point, from_left.least, from_left.greatest},
                      used);
  right = arrange_side(builder, std::move(right),
                       key.right + Terms{from_right.point, from_right.least, from_right.greatest}, used);
  const Terms columns = left.columns + right.columns;
  return builder.filter(builder.make(RangeJoinNode{key.matches, disjoint}, std::move(left), std::move(right), columns,
                                     describe(key.terms + predicates, " AND ")),
                        predicates);
}

Rows join_on_ranges(Builder& builder, Rows left, Rows right, const Conditions& ranges, const Terms& predicates,
                    const Terms& needed) {
  // Each side is ordered by the value that most conditions bound.
  const auto support = [&](const Condition& candidate) {
    return std::ranges::count(ranges, candidate.left, &Condition::left) +
           std::ranges::count(ranges, candidate.right, &Condition::right);
  };
  const Condition& chosen = *std::ranges::max_element(ranges, {}, support);
  Reach from_left{chosen.left};
  Reach from_right{chosen.right};
  Terms left_values;
  Terms right_values;
  for (const auto& [a, comparison, b] : ranges) {
    if (a == chosen.left) (wants_greater(comparison) ? from_right.least : from_right.greatest) = b;
    if (b == chosen.right) (wants_greater(comparison) ? from_left.greatest : from_left.least) = a;
    left_values.push_back(is_not_null(a));
    right_values.push_back(is_not_null(b));
  }
  return range_join(builder, builder.filter(std::move(left), left_values), from_left,
                    builder.filter(std::move(right), right_values), from_right, Key({}), false, predicates, needed);
}

// Each right row is the partner for an interval, from its own time to its neighbour's.
Rows join_as_of(Builder& builder, Rows left, Rows right, const Key& key, const Condition& nearest,
                const Terms& predicates, const Terms& needed) {
  const bool looks_back = wants_greater(nearest.comparison);
  const Terms used = needed + columns_in(predicates + key.right + Terms{nearest.right});
  const Term neighbour = builder.fresh(nearest.right);
  const Terms kept = intersection(used, right.columns);
  right = add_neighbour(builder, builder.filter(std::move(right), {is_not_null(nearest.right)}), key.right,
                        nearest.right, looks_back, neighbour, kept);
  right = builder.filter(std::move(right), {compare(ExpressionType::COMPARE_DISTINCT_FROM, nearest.right, neighbour)});
  const Term before_neighbour = any_of(
      {is_null(neighbour), compare(duckdb::NegateComparisonExpression(nearest.comparison), nearest.left, neighbour)});
  const Reach from_right =
      looks_back ? Reach{neighbour, nearest.right, neighbour} : Reach{nearest.right, neighbour, nearest.right};
  return range_join(builder, builder.filter(std::move(left), {is_not_null(nearest.left)}), {nearest.left, nearest.left},
                    std::move(right), from_right, key, true, predicates + Terms{before_neighbour}, needed);
}

}  // namespace

Rows join_on_key(Builder& builder, Rows left, Rows right, const Conditions& conditions, JoinNode node,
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
    left = arrange_side(builder, std::move(left), key.left, needed);
    right = arrange_side(builder, std::move(right), key.right, needed);
  }
  const Terms columns = left.columns + right.columns;
  return builder.make(std::move(node), std::move(left), std::move(right), columns, describe(key.terms, " AND "));
}

Rows pair(Builder& builder, Rows left, Rows right, const JoinRule& rule, const Terms& needed) {
  Conditions equalities;
  Conditions ranges;
  Terms predicates = rule.predicates;
  for (const Condition& condition : rule.conditions) {
    if (condition.is_equality()) {
      equalities.push_back(condition);
      continue;
    }
    predicates.push_back(condition.term());
    if (is_range(condition)) ranges.push_back(condition);
  }
  if (rule.as_of) {
    if (ranges.size() != 1) throw NoDeltaRule("an ASOF JOIN on a nested value");
    return join_as_of(builder, std::move(left), std::move(right), Key(equalities), ranges[0], predicates, needed);
  }
  if (ranges.size() == 1 && predicates.size() == 1) {
    const auto is_limit = [&](const Rows& side) {
      return intersection(needed, side.columns).empty() && is_summary(builder, side.node, equalities.size());
    };
    if (is_limit(right)) return threshold(builder, std::move(left), std::move(right), equalities, ranges[0], needed);
    if (is_limit(left)) {
      std::ranges::transform(equalities, equalities.begin(), &Condition::flipped);
      return threshold(builder, std::move(right), std::move(left), equalities, ranges[0].flipped(), needed);
    }
  }
  if (equalities.empty() && !ranges.empty()) {
    return join_on_ranges(builder, std::move(left), std::move(right), ranges, predicates, needed);
  }
  return builder.filter(
      join_on_key(builder, std::move(left), std::move(right), equalities, {}, needed + columns_in(predicates)),
      predicates);
}

}  // namespace lakelet
