// The past of the branch that a log is open on.
#pragma once

#include "catalog/log.h"
#include "lakelet/history.h"
#include "table/net_change.h"

namespace lakelet {

/// Returns the branch as it was at `as_of`. Throws NotFoundError for a version that is yet to come or has expired, or
/// for a time before the lake's first commit.
SnapshotPtr snapshot_at(Log& log, const AsOf& as_of);
/// The same for any branch or tag of a state of the lake.
SnapshotPtr snapshot_at(Log& log, const LakeState& lake, const Ref& ref, const AsOf& as_of);
/// Returns a snapshot with the named table as it was at `as_of`. This works after expiry if the table is untouched.
SnapshotPtr snapshot_with_table_at(Log& log, const std::string& name, const AsOf& as_of);
SnapshotPtr snapshot_with_table_at(Log& log, const LakeState& lake, const Ref& ref, const std::string& name,
                                   const AsOf& as_of);
/// The lake's version that `as_of` stands for, which may have expired.
Version version_for(Log& log, const LakeState& lake, const AsOf& as_of);
/// Follows the ancestors of `ref` to the branch that held its state at `version`. The version stops at the fork.
CommitId commit_at(const Ref& ref, Version version);
/// Whether that snapshot, of any branch, has not expired.
bool is_retained(Log& log, const Snapshot& snapshot);
/// The first version that was committed after `time`, or one past the latest if there is none. Times below the log's
/// floor are lost, so for such a time the result may be too late, but is not above the floor.
Version first_version_after(Log& log, const LakeState& lake, Timestamp time);

enum class HistoryGap : std::uint8_t { expired, not_an_ancestor };

/// Returns the changes that led to `table`, a committed version, from its version whose `changed` was `since`.
std::variant<TableHistory, HistoryGap> table_history(Log& log, Version since, const TablePtr& table);
/// Returns the version of `table` whose `changed` is given, or null if history has a gap.
TablePtr earlier_version(Log& log, const TablePtr& table, Version changed);

/// Both lists are newest first, and end where history has expired. With `table`, only commits that touched it count.
std::vector<CommitInfo> list_commits(Log& log, std::size_t most = SIZE_MAX,
                                     const std::optional<std::string>& table = {});
std::vector<TableSnapshot> list_table_versions(Log& log, const TableVersion& table, std::size_t most = SIZE_MAX);
/// Lists at most `most` refreshes of each view among the recent commits, by the view's name and newest first.
std::map<std::string, std::vector<RefreshInfo>> list_refreshes(Log& log, std::size_t most);

}  // namespace lakelet
