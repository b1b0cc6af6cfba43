// A sweep is a merge of all the runs of an index that leaves some keys out. merging.cpp carries it out, in steps.
#pragma once

#include <functional>

#include "columnar/workspace.h"
#include "index/run.h"

namespace lakelet {

using KeyTest = std::function<bool(ByteView key)>;

/// The same entries, as the input of one merge that has yet to take a step.
Index start_sweep(const Index& index);

/// Like `merge_some`. A key that `is_dropped` must be in no run that was added since the sweep started, or only some of
/// its entries would go.
Index sweep_some(Workspace& workspace, Index index, MergeRule rule, std::uint64_t added_bytes,
                 const KeyTest& is_dropped);

}  // namespace lakelet
