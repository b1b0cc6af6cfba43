// Writes classic checkpoints.
#pragma once

#include "connectors/delta/folder.h"
#include "connectors/delta/log/state.h"

namespace lakelet::delta {

/// Writes a checkpoint every `delta.checkpointInterval` commits. The default is 10, and more for a table of very many
/// files, so that each commit's share stays small. `state` needs StateDetail::everything, and loses expired tombstones.
void checkpoint_if_due(DeltaFolder& folder, DeltaState& state);

}  // namespace lakelet::delta
