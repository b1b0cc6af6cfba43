// Works out which rows around its own a window function's result depends on.
#pragma once

#include "plan/term.h"

namespace lakelet {

/// So many steps back and ahead, among the rows of a partition in some order.
struct Neighbourhood {
  Terms partition;
  Term order;
  /// Whether a step passes all the rows that are equal in `order`, or one row.
  bool by_peers = false;
  std::uint64_t back = 0;
  std::uint64_t ahead = 0;
};

/// Returns the rows that the call looks at, or nothing if no constant bounds them.
std::optional<Neighbourhood> neighbourhood_of(ClientContext& context, const duckdb::BoundWindowExpression& window);

}  // namespace lakelet
