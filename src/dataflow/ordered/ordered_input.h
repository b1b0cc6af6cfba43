// An input whose rows an operator keeps in order within each group, with a tree of summaries over each large group.
#pragma once

#include "dataflow/ordered/ordered_group.h"
#include "dataflow/ordered/tree_update.h"

namespace lakelet {

class OrderedInput {
 public:
  /// Updates the trees, which are the index `tree_state`, for the change of `rows`.
  OrderedInput(Dataflow& flow, const KeyedInput& rows, std::size_t tree_state, const TreeShape& shape);

  OrderedGroup& before() { return *before_; }
  OrderedGroup& after() { return *after_; }

 private:
  std::optional<OrderedGroup> before_;
  std::optional<OrderedGroup> after_;
};

}  // namespace lakelet
