// DISTINCT, INTERSECT and EXCEPT.
#pragma once

#include "plan/translation/builder.h"

namespace lakelet {

/// One row for each value of `key`: the first by `order`. It has at least the columns `needed`.
Rows distinct_on(Builder& builder, Rows input, const Terms& key, const Term& order, const Terms& needed);

/// These two name the result's columns as their first input does.
Rows distinct_rows(Builder& builder, Rows input);
Rows intersect_or_except(Builder& builder, Rows left, Rows right, bool intersect, bool all);

}  // namespace lakelet
