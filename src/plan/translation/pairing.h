// Inner joins, and outer ones on a key alone: picks the operator whose probes read the least.
#pragma once

#include "plan/translation/joins.h"

namespace lakelet {

/// Plans the inner join on the rule's condition, whatever the rule's type.
Rows inner_join(Builder& builder, Rows left, Rows right, const JoinRule& rule, const Terms& needed);

/// For an ASOF join that can go by intervals, adds the column `rule.until`. Which rows of a tie it passes over then
/// shows in their own columns, as an outer join needs.
Rows add_intervals(Builder& builder, Rows right, JoinRule& rule);

/// A left join on any condition, in which a second partner is an error.
Rows pair_with_single(Builder& builder, Rows left, Rows right, const JoinRule& rule, const Terms& needed);

/// Whether `then` compares the rows of a left join with one value for each key, as of a correlated scalar subquery.
bool makes_threshold(Builder& builder, const Rows& right, const JoinRule& rule, const JoinCondition& then);
/// The left rows of such a join that pass `then`.
Rows compare_with_partner(Builder& builder, Rows left, Rows right, const JoinRule& rule, const JoinCondition& then,
                          const Terms& needed);

/// Plans a join on equalities alone. `node` says which sides are kept; `identical` compares columns bit for bit.
Rows join_on_key(Builder& builder, Rows left, Rows right, const std::vector<JoinCondition>& key, JoinNode node,
                 const Terms& needed, bool identical = false);

}  // namespace lakelet
