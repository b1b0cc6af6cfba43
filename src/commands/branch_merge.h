// Merges another branch into the session's. Each relation knows the commit that last changed it, and each snapshot
// which commits it includes, so this needs no common ancestor, and works after history has expired.
#pragma once

#include "query/session.h"

namespace lakelet {

/// What only the other branch changed. ConflictError names something that both changed.
std::vector<std::string> names_to_merge(const Snapshot& ours, const Snapshot& theirs, const std::string& branch);

/// May merge a source by itself, and says whether it has. `theirs` is null if the other branch dropped it.
using MergeSource = std::function<bool(Session& session, const Relation& own, const Relation* theirs)>;

/// Tables are taken as they are there. Views are built here from their definitions. Sources start empty, but for those
/// that `merge_source` takes on.
void merge_names(Session& session, const Snapshot& theirs, const std::vector<std::string>& names,
                 const MergeSource& merge_source);

}  // namespace lakelet
