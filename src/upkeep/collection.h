// Garbage collection. It lists the objects, finds which are unreachable and not leased, commits a fence that names
// them, and only then deletes. A writer that commits after the fence looks for its files in it, and a commit before it
// has been enumerated, so no record ever names a deleted file.
#pragma once

#include "lakelet/history.h"
#include "lakelet/upkeep.h"
#include "query/session.h"

namespace lakelet {

Collected collect_garbage(Session& session, const CollectionOptions& options);

}  // namespace lakelet
