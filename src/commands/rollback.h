// Makes a branch like another snapshot of the lake again, in the session's transaction. The tables take up that
// snapshot's files, so no row is copied, and to whatever reads their changes it is one more change.
#pragma once

#include "lakelet/revision.h"
#include "query/session.h"

namespace lakelet {

/// Throws InvalidInputError if a sink of the branch would lose its view, or unless `options` allow it, if a source
/// would lose rows that only the lake has. The report lacks what the commit fills in.
RollbackReport roll_back_to(Session& session, const Snapshot& target, const RollbackOptions& options);

}  // namespace lakelet
