// What an open transaction has done so far.
#pragma once

#include "catalog/snapshot.h"

namespace lakelet {

/// To one name.
struct RelationWrite {
  /// The table before `changes`: the one in the transaction's snapshot, or a new one. Null once dropped.
  TablePtr table;
  Changes changes{};
  /// Set by anything but changes to a plain table. Then any other commit to that name is a conflict.
  bool exclusive = false;
  /// Set by a merge.
  std::optional<Origin> origin{};
  /// For compaction, in place of changes: stores the latest version's rows another way, or throws ConflictError.
  std::function<TableVersion(const TablePtr& latest)> rewrite{};

  bool is_new() const { return table && table->version == pending_version; }
};

using RelationWrites = std::map<std::string, RelationWrite, NameOrder>;

struct Writes {
  /// Its own view of the lake.
  Snapshot own;
  RelationWrites relations{};
  /// Tables whose rows the caller has seen, so that any change to them is a conflict.
  std::set<std::string, NameOrder> observed{};
  /// Whether it takes up files of an old version or another branch, which its own branch does not keep alive.
  bool borrows = false;
  Version retained_from = 0;
  /// Those that it sets or drops.
  PipelineRecords records{};
  /// The views that a refresh has brought up to date or found so. Their sinks are written after the commit.
  std::set<std::string, NameOrder> refreshed{};
};

}  // namespace lakelet
