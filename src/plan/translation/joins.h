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

/// None if it is not a comparison.
std::optional<JoinCondition> as_condition(const Term& predicate);

struct JoinRule {
  duckdb::JoinType type = duckdb::JoinType::INNER;
  /// Each compares something of the left row with something of the right one.
  std::vector<JoinCondition> conditions{};
  /// The rest of the condition.
  Terms predicates{};
  /// Whether, of the rows that meet the condition, only the nearest by its one inequality is a partner.
  bool as_of = false;
  /// For such a join, the right's column that has the time at which the next row takes over, once that is added.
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

/// Gives at least the columns `needed`.
Rows join(Builder& builder, Rows left, Rows right, JoinRule rule, const Terms& needed);

}  // namespace lakelet
