// Every kind of join, from the three join operators and DISTINCT.
#pragma once

#include "plan/builder.h"

namespace lakelet {

struct Condition {
  Term left;
  ExpressionType comparison;
  Term right;

  Condition flipped() const { return {right, duckdb::FlipComparisonExpression(comparison), left}; }
  Term term() const { return compare(comparison, left, right); }
  bool is_equality() const {
    return comparison == ExpressionType::COMPARE_EQUAL || comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM;
  }
};

struct JoinRule {
  duckdb::JoinType type = duckdb::JoinType::INNER;
  /// Each compares something of the left row with something of the right one.
  std::vector<Condition> conditions{};
  /// The rest of the condition.
  Terms predicates{};
  /// Whether only the nearest row by the one inequality is a partner.
  bool as_of = false;
  /// The column that a mark join adds.
  std::optional<Term> mark{};

  /// All that the condition computes.
  Terms terms() const;
};

/// Gives at least the columns `needed`.
Rows join(Builder& builder, Rows left, Rows right, JoinRule rule, const Terms& needed);

}  // namespace lakelet
