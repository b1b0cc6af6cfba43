// Garbage collection. It lists the objects, finds which are unreachable and not leased, commits a fence that names
// them, and only then deletes. A writer that commits after the fence looks for its files in it, and a commit before it
// has been enumerated, so no record ever names a deleted file.
#pragma once

#include "lakelet/upkeep.h"
#include "query/session.h"

namespace lakelet {

/// A whole collection. It leaves the option `older_than` to its caller, except that a dry run counts as if the lake
/// were retained from `assumed_retained_from`.
Collected collect_garbage(Session& session, const CollectionOptions& options, Version assumed_retained_from = 0);

/// Takes the collection that is under way one step further, or begins one if a version expired a grace period ago.
/// The step reads about `most_commits` records.
void collect_in_steps(Session& session, std::chrono::microseconds grace_period, std::uint64_t most_commits);

/// The lake's version at that time, or the oldest whose files are there.
Version version_at(Log& log, const LakeState& lake, Timestamp time);

/// Runs `work`, which can be repeated. If the storage refuses it, it runs once more with the room of the lake's
/// reserve.
void with_reserve(Log& log, const std::function<void()>& work);

}  // namespace lakelet
