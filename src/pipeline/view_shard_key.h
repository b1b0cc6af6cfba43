// The columns that a view's `shard_by` names.
#pragma once

#include "pipeline/view_refresh.h"
#include "plan/exchanges.h"

namespace lakelet {

/// Empty for a view without `shard_by`. InvalidInputError if that setting makes no sense for those inputs.
ShardKey find_shard_key(const Snapshot& snapshot, const ViewSpecification& view, const std::vector<ViewInput>& inputs);

}  // namespace lakelet
