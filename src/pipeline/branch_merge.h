// Merges another branch into the session's. Each relation knows the commit that last changed it, and each snapshot
// which commits it includes, so this needs no common ancestor, and works after history has expired.
#pragma once

#include "query/session.h"

namespace lakelet {

/// What only the other branch changed. ConflictError names something that both changed.
std::vector<std::string> names_to_merge(const Snapshot& ours, const Snapshot& theirs, const std::string& branch);

/// Tables are taken as they are there. Views are built here from their definitions, and sources start empty.
void merge_names(Session& session, const Snapshot& theirs, const std::vector<std::string>& names);

}  // namespace lakelet
