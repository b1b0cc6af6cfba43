// Says what refreshing a view would do, without computing any of its rows.
#pragma once

#include "views/view_refresh.h"

namespace lakelet {

/// Returns nothing if the view would stay as it is. `changing` are the views and tables that would change, but have not
/// in the transaction. The view gets the columns that it would have, with which its readers can be planned in turn, so
/// the transaction must never be committed.
std::optional<Action> forecast_refresh(Session& session, const ViewSpecification& view, Timestamp now, bool full,
                                       const NameSet& changing);

}  // namespace lakelet
