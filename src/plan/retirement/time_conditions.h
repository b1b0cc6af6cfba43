// Finds in a condition the limits that it puts on one value by another.
#pragma once

#include "plan/retirement/time_values.h"

namespace lakelet {

/// Where the condition is true, `later` is at least `earlier` minus the allowance. Only times have an allowance.
struct OrderConstraint {
  const Expression* earlier;
  const Expression* later;
  Nanoseconds allowance = 0;
  /// Whether they are in fact equal.
  bool is_equality = false;
};

/// Finds comparisons of two values, and of two times' difference with a constant. The result points into `condition`.
std::vector<OrderConstraint> order_constraints_in(const Expression& condition, bool is_utc);

}  // namespace lakelet
