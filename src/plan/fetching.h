// Finds the sides of joins whose rows need not be kept, because those of any key can be fetched from a table.
//
// That is so if the key is made of a table's own columns, and only filters, projections and other joins lie between.
// A side that keeps its rows without a partner has to count the other's under each key that changes, and a scalar
// subquery does too, so their other sides are always kept.
#pragma once

#include "plan/plan.h"

namespace lakelet {

struct FetchableSide {
  const Node* join = nullptr;
  /// Which of the join's inputs it is, and the number of the index that would keep its rows.
  std::size_t side = 0;
  std::size_t state = 0;
  /// The scan that the key comes from, and the key's fields in that table.
  const ScanNode* scan = nullptr;
  FieldIds key{};
};

/// Lists a join's sides after those of the joins below it. Both sides of one join may be among them.
std::vector<FetchableSide> fetchable_sides(const Plan& plan);

}  // namespace lakelet
