// Whether the passing of time matters to a view.
#pragma once

#include "plan/term.h"
#include "views/view_refresh.h"

namespace lakelet {

/// The largest parts of the expression that depend on the time and on no row.
Terms time_values_in(ClientContext& context, const Expression& expression);
/// Whether any of such values differs between two times, or cannot be computed. It leaves the connection at `now`.
bool differ_between(Connection& connection, const Terms& values, Timestamp one, Timestamp other, Timestamp now);

/// Whether anything that the query makes of the time alone, such as `current_date - 7`, differs between the two. It is
/// true if that cannot be told. Afterwards the session's connection has the view's time zone, and is at `now`.
bool has_time_moved(Session& session, const ViewSpecification& view, Timestamp then, Timestamp now);

}  // namespace lakelet
