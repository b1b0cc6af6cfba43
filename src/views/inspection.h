// Looking at a view without changing it: how it is kept up to date, and whether its rows are right.
#pragma once

#include "lakelet/overview.h"
#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

/// Says whether the view is behind its direct inputs or the time, whatever the status of those inputs.
Staleness view_staleness(const DatabasePtr& database, const SnapshotPtr& snapshot, const Relation& view,
                         OverviewScope scope);

Explanation explain_view(Session& session, const Relation& view);

struct Comparison {
  /// The wrong rows, each with its surplus in the view as `_weight`. Empty if the view is right, or was skipped.
  std::optional<BufferedRows> wrong_rows{};
  /// In how many rows a right view differs from DuckDB's answer.
  std::uint64_t tied_rows = 0;
  std::optional<std::string> skipped{};
};

/// Recomputes the view in DuckDB, at the versions of its inputs and the time that it reflects.
Comparison compare_with_query(const DatabasePtr& database, const Snapshot& snapshot, const Relation& view);

}  // namespace lakelet
