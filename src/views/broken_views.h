// A view is broken if its query no longer binds. Only a connection with `may_break_views` can leave one so.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Returns why the view, plain view or macro with that key does not bind in `snapshot`, or nothing if it does.
std::optional<std::string> find_breakage(const DatabasePtr& database, const SnapshotPtr& snapshot,
                                         const std::string& key);

/// The same for a materialized view and its checks. It binds nothing unless what they read has changed its shape.
std::optional<std::string> find_view_breakage(const DatabasePtr& database, const SnapshotPtr& snapshot,
                                              const Relation& view);

/// Whether it was broken when the transaction began, and has not been defined since. It is then no fault of this one.
bool was_already_broken(Session& session, const std::string& key);

}  // namespace lakelet
