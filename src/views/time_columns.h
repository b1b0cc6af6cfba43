// Tells the user which columns of a view depend on the time, since those have its rows rewritten when the time moves.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Returns a sentence for each set of such columns that move equally often. With `since`, the time of the refresh
/// before the view's last, it leaves out the columns that have not moved in between.
std::vector<std::string> time_notices(Session& session, const Relation& view, std::optional<Timestamp> since = {});

}  // namespace lakelet
