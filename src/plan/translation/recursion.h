// Recursive CTEs whose step is monotone.
#pragma once

#include "plan/translation/builder.h"

namespace lakelet {

/// What a step's reference to its own CTE becomes.
inline Rows rows_so_far(const Terms& columns) { return {{FeedNode{0}, types_of(columns)}, columns}; }

/// Whether the step may tell apart two values that UNION calls equal, such as 0.0 and -0.0, or make one of the other.
/// UNION follows only the one that it meets first, and an incremental recursion does not know which that is.
bool depends_on_representation(Builder& builder, const Node& step);

/// None if more rows could make the step give fewer, or if it pairs the rows so far with themselves: DuckDB gives it
/// only the last round's, so the result would depend on the rounds. The columns are named as the base's.
std::optional<Rows> recurse(Builder& builder, Rows base, Rows step, bool distinct, const std::string& name);

}  // namespace lakelet
