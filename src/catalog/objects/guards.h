// Which checks bear on a transaction.
#pragma once

#include "catalog/writes.h"

namespace lakelet {

/// The names whose checks must pass before the transaction commits: the views, checks, sources and plain views that it
/// has written, and what those views read. Untested views are left out.
NameSet names_to_vouch_for(const Writes& writes);

/// `names`, and the views and sources from which they are made, however indirectly.
NameSet with_upstream(const Snapshot& snapshot, NameSet names);

/// A new check writes nothing that its subject's refresh does, so the two would pass each other. This throws
/// ConflictError if one writer has added or changed a check, and the other has written what it guards.
void check_guards(const Writes& writes, const Snapshot& base, const Snapshot& head);

}  // namespace lakelet
