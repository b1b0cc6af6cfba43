// The deleting half of garbage collection. What a fence has once made garbage stays so, however long this takes.
#pragma once

#include "base/concurrency/cancellation.h"
#include "upkeep/garbage.h"

namespace lakelet {

/// Deletes up to `most` objects of `garbage`, which must be fenced, and removes them from it.
void sweep(Log& log, Cancellation& cancellation, Garbage& garbage, std::size_t most = SIZE_MAX);

}  // namespace lakelet
