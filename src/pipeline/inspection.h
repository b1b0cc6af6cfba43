// Looking at a view without changing it: how it is kept up to date, and whether its rows are right.
#pragma once

#include "lakelet/report.h"
#include "lakelet/status.h"
#include "query/session.h"

namespace lakelet {

std::vector<ViewStatus> view_statuses(const Snapshot& snapshot);

Explanation explain_view(Session& session, const Relation& view);

std::optional<std::string> reason_not_to_verify(Log& log, const Snapshot& snapshot, const View& view);

/// Recomputes the view in DuckDB, at the versions of its inputs and the time that it reflects. Gives the rows that
/// differ, each with a `_weight`: how many too many the view has.
BufferedRows find_wrong_rows(const DatabasePtr& database, const Snapshot& snapshot, const Relation& view);

}  // namespace lakelet
