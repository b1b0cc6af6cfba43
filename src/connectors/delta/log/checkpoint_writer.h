// Writes classic checkpoints.
#pragma once

#include "connectors/delta/folder.h"
#include "connectors/delta/log/state.h"

namespace lakelet::delta {

/// Every `delta.checkpointInterval` commits, 10 by default; less often for a table of very many files, so that each
/// commit's share stays small. `state` has everything, and loses its expired tombstones.
void checkpoint_if_due(DeltaFolder& folder, DeltaState& state);

}  // namespace lakelet::delta
