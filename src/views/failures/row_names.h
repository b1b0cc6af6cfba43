// Names the rows that a search has found, and follows those of views back to the tables that they come from.
#pragma once

#include "views/failures/probed_query.h"

namespace lakelet {

/// Gives text such as "the row of loans with id = 31 (data/loans/march.csv)".
std::string name_rows(Session& session, const std::vector<FoundRow>& rows);

/// Replaces the values that a correlated subquery of `run` got by the rows that gave them, where those can be found.
std::vector<FoundRow> with_outer_rows(Session& session, const QueryRun& run, const std::vector<FoundRow>& rows);

/// For the rows that belong to views, returns the rows furthest upstream from which their values come. It runs the
/// query of each view on the way, and so finds nothing behind a view that is stale.
std::vector<FoundRow> upstream_rows(Session& session, const std::vector<FoundRow>& rows);

}  // namespace lakelet
