// Whether the passing of time matters to a view.
#pragma once

#include "views/view_refresh.h"

namespace lakelet {

/// Whether anything that the query makes of the time alone, such as `current_date - 7`, differs between the two. It is
/// true if that cannot be told. Afterwards the session's connection has the view's time zone, and is at `now`.
bool has_time_moved(Session& session, const ViewSpecification& view, Timestamp then, Timestamp now);

}  // namespace lakelet
