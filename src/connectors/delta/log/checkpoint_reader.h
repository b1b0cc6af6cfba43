// Reads classic, multi-part and v2 checkpoints.
#pragma once

#include "connectors/delta/folder.h"
#include "connectors/delta/log/listing.h"
#include "connectors/delta/log/state.h"

namespace lakelet::delta {

/// Reads only the columns and sidecars that `detail` needs. The caller sets the state's two marks.
DeltaState read_checkpoint(DeltaFolder& folder, const ListedCheckpoint& checkpoint, StateDetail detail);

}  // namespace lakelet::delta
