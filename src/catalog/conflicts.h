// The one check of whether a transaction can follow commits that it did not see.
#pragma once

#include "catalog/draft.h"
#include "catalog/log.h"
#include "columnar/workspace.h"

namespace lakelet {

struct Uncommitted {
  /// The snapshot on which it began.
  const Snapshot& base;
  /// Its own view of the lake, with its writes.
  const Snapshot& own;
  const Drafts& drafts;
};

/// Throws ConflictError if a commit up to `head` edited one of its rows, inserted one of its keys, redefined or
/// refreshed something that it writes, or would leave a view without its input or in a cycle.
void check_conflicts(Workspace& workspace, Log& log, const Uncommitted& transaction, const Snapshot& head);

}  // namespace lakelet
