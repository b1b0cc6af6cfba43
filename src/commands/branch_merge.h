// Merges another branch into the session's. Each relation knows the commit that last changed it, and each snapshot
// which commits it includes, so this needs no common ancestor, and works after history has expired.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Lists the relations that only the other branch changed. Throws ConflictError if both changed one, or
/// one plain view, macro, type or comment.
std::vector<std::string> names_to_merge(const Snapshot& ours, const Snapshot& theirs, const std::string& branch);

/// Merges a source if it can, and returns whether it did. `theirs` is null if the other branch dropped the source.
using MergeSource = std::function<bool(Session& session, const Relation& own, const Relation* theirs)>;

/// Takes the named relations from `theirs`. Tables come as they are, and views are built here from their definitions.
/// Sources start empty, unless `merge_source` merges them. The objects that only `theirs` changed come too.
void merge_names(Session& session, const Snapshot& theirs, const std::vector<std::string>& names,
                 const MergeSource& merge_source);

}  // namespace lakelet
