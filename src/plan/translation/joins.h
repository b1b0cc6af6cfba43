// Every kind of join, from the three join operators and DISTINCT.
#pragma once

#include "plan/translation/builder.h"

namespace lakelet {

struct JoinCondition {
  Term left;
  ExpressionType comparison;
  Term right;

  JoinCondition flipped() const { return {right, duckdb::FlipComparisonExpression(comparison), left}; }
  Term term() const { return compare(comparison, left, right); }
  bool is_inequality() const { return wants_greater(comparison) || wants_greater(flipped().comparison); }
  bool is_equality() const {
    return comparison == ExpressionType::COMPARE_EQUAL || comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
  }
};

/// Splits a comparison into its parts. Returns nothing for any other predicate.
std::optional<JoinCondition> as_condition(const Term& predicate);

struct JoinRule {
  duckdb::JoinType type = duckdb::JoinType::INNER;
  /// Each compares something of the left row with something of the right one.
  std::vector<JoinCondition> conditions{};
  /// The rest of the condition.
  Terms predicates{};
  /// For an inner join, what a filter above requires of its pairs. That can narrow the search for them.
  Terms filters{};
  /// Whether it is an ASOF join: of the rows that meet the condition, only the nearest by its inequality is a partner.
  bool as_of = false;
  /// For an ASOF join, the right's column with the time at which the next row takes over. `add_intervals` sets it.
  std::optional<Term> until{};
  /// For a left join, a comparison that its result must then pass, and the only use of the right's columns.
  std::optional<JoinCondition> then{};
  /// The column that a mark join adds.
  std::optional<Term> mark{};

  /// All that the condition computes.
  Terms terms() const;
  bool is_on_key_alone() const {
    return predicates.empty() && std::ranges::all_of(conditions, &JoinCondition::is_equality);
  }
};

/// Plans the join. The result has at least the columns `needed`.
Rows join(Builder& builder, Rows left, Rows right, JoinRule rule, const Terms& needed);

}  // namespace lakelet
