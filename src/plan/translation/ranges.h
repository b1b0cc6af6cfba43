// Finds the inequalities in a join's condition by which each side can seek its partners.
#pragma once

#include "plan/translation/joins.h"

namespace lakelet {

/// Whether an index can answer the condition: it is an inequality, and the values' encoding sorts as it compares them.
bool is_range(const JoinCondition& condition);

/// One side of a range join, as RangeSide describes it.
struct RangeBounds {
  Term start;
  Term end = start;
  std::optional<Term> least{};
  std::optional<Term> greatest{};
  /// What a row must meet to have any partner.
  Terms conditions{};
};

struct JoinRanges {
  RangeBounds left;
  RangeBounds right;
  RangeKind kind = RangeKind::tight;
  /// Whether the inequalities bound a partner from both sides, as those of an interval or a band do.
  bool is_two_sided = false;
};

/// Gives bounds that every pair of the join lies within, or nothing if its condition implies none. `left` and `right`
/// are the sides' columns.
std::optional<JoinRanges> ranges_of(ClientContext& context, const JoinRule& rule, const Terms& left,
                                    const Terms& right);

}  // namespace lakelet
