// The past of the branch that a log is open on.
#pragma once

#include "catalog/log.h"
#include "lakelet/history.h"
#include "table/net_change.h"

namespace lakelet {

/// NotFoundError for a version that is yet to come or has expired, or a time before the lake's first commit.
SnapshotPtr snapshot_at(Log& log, const AsOf& as_of);
/// The same for any branch or tag of a state of the lake.
SnapshotPtr snapshot_at(Log& log, const LakeState& lake, const Ref& ref, const AsOf& as_of);
/// One that has the named table as it was then. That is still there after expiry, if the table has not been touched.
SnapshotPtr snapshot_with_table_at(Log& log, const std::string& name, const AsOf& as_of);
SnapshotPtr snapshot_with_table_at(Log& log, const LakeState& lake, const Ref& ref, const std::string& name,
                                   const AsOf& as_of);
/// The lake's version that `as_of` stands for, which may have expired.
Version version_for(Log& log, const LakeState& lake, const AsOf& as_of);
/// The branch whose state `ref` had at that version, and the version, which does not go past the fork.
Stamp trace(const Ref& ref, Version version);
/// Whether that snapshot, of any branch, has not expired.
bool is_retained(Log& log, const Snapshot& snapshot);
/// The first version that was committed after `time`; one past the latest if there is none. The times below
/// the log's floor are lost, so for one of those it gives a version that is later, but not above the floor.
Version first_version_after(Log& log, const LakeState& lake, Timestamp time);

enum class Gap : std::uint8_t { expired, not_an_ancestor };

/// What led to `table`, a committed version, from its version whose `changed` was `since`.
std::variant<TableHistory, Gap> table_history(Log& log, Version since, const TablePtr& table);
/// That earlier version alone. Null if there is a gap.
TablePtr earlier_version(Log& log, const TablePtr& table, Version changed);

/// Both are newest first, and end where history has expired. With `table`, only the commits that touched it count.
std::vector<CommitInfo> list_commits(Log& log, std::size_t most = SIZE_MAX,
                                     const std::optional<std::string>& table = {});
std::vector<TableSnapshot> list_table_versions(Log& log, const TableVersion& table, std::size_t most = SIZE_MAX);
/// By the view's name, the newest first and at most `most` of each, from the recent commits.
std::map<std::string, std::vector<RefreshInfo>> list_refreshes(Log& log, std::size_t most);

}  // namespace lakelet
