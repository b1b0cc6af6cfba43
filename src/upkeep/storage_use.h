// Splits the bytes of a lake's objects by what they are for.
#pragma once

#include "lakelet/status.h"
#include "query/session.h"

namespace lakelet {

/// Lists the lake's folders, and reads a bounded number of commits.
StorageUse measure_storage(Session& session);

}  // namespace lakelet
