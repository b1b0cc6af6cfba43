// The columns that a view's `shard_by` names.
#pragma once

#include "plan/sharding/exchanges.h"
#include "views/view_refresh.h"

namespace lakelet {

/// Empty for a view without `shard_by`. InvalidInputError if that setting makes no sense for those inputs.
ShardKey find_shard_key(const Snapshot& snapshot, const ViewSpecification& view, const std::vector<ViewInput>& inputs);

}  // namespace lakelet
