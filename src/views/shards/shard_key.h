// The columns that a view's `shard_by` names.
#pragma once

#include "plan/sharding/exchanges.h"
#include "views/view_refresh.h"

namespace lakelet {

/// Returns an empty key for a view without `shard_by`. Throws InvalidInputError if that does not fit the inputs.
ShardKey find_shard_key(const Snapshot& snapshot, const ViewSpecification& view, const std::vector<ViewInput>& inputs);

}  // namespace lakelet
