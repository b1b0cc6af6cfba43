// What a transaction owes to views and checks before it may commit.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Catches up the views that have read some of the transaction's own writes, and refuses to leave one that no longer
/// binds. Then it runs every check that guards a view or source which the transaction has written, or something that
/// such a view reads, and throws CheckError if one fails. So no way of changing a view gets past its checks.
///
/// Every commit does this. A write that is committed later calls it too, so as to fail at once.
/// In a rollback, the sinks of whatever has not passed its checks wait instead.
void catch_up_views(Session& session, bool is_rollback = false, const NameSet& awaited_edits = {});

/// The part of that which refuses to leave a view that no longer binds, unless it is among `awaited_edits`,
/// it was broken before, or the connection may break views.
void check_views_still_fit(Session& session, const NameSet& awaited_edits);

}  // namespace lakelet
