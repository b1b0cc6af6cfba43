// Garbage collection. It lists the objects, finds which are unreachable and not leased, commits a fence that names
// them, and only then deletes. A writer that commits after the fence looks for its files in it, and a commit before it
// has been enumerated, so no record ever names a deleted file.
#pragma once

#include "lakelet/upkeep.h"
#include "query/session.h"

namespace lakelet {

/// Does a whole collection. The caller must apply `options.older_than` itself. A dry run counts as if the versions
/// before `assumed_retained_from` had expired.
Collected collect_garbage(Session& session, const CollectionOptions& options, Version assumed_retained_from = 0);

/// Takes the collection that is under way one step further, or begins one if a version expired a grace period ago.
/// The step reads about `most_commits` records.
void collect_in_steps(Session& session, std::chrono::microseconds grace_period, std::uint64_t most_commits);

/// The lake's version at that time, or the oldest whose files are there.
Version version_at(Log& log, const LakeState& lake, Timestamp time);

/// Runs `work`. If the storage refuses it, this frees the disk space that the lake reserves, and runs it once more.
void with_reserved_space(Log& log, const std::function<void()>& work);

}  // namespace lakelet
