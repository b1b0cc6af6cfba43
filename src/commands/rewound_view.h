// What a view becomes when a rollback brings back its old rows. Only the heads of branches keep state, so the old state
// is gone, and today's is made to serve wherever that costs no more than the difference.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Returns the view to store with the rows of `then`, a view of `target`, or null if today's is right as it is. The
/// transaction must hold the view's inputs as `target` has them, and the view's rows as they are today.
std::shared_ptr<const View> rewind_view(Session& session, const Snapshot& target, const Relation& then);

}  // namespace lakelet
