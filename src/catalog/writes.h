// What an open transaction has done so far.
#pragma once

#include "catalog/snapshot.h"

namespace lakelet {

/// What a transaction has done to the relation of one name.
struct RelationWrite {
  /// The table before `changes`: the one in the transaction's snapshot, or a new one. Null once dropped.
  TablePtr table;
  Changes changes{};
  /// Set by anything but changes to a plain table. Then any other commit to that name is a conflict.
  bool exclusive = false;
  /// The relation's origin on the other branch. Only a merge sets it.
  std::optional<Origin> origin{};
  /// Compaction sets this in place of changes. It stores the latest rows another way, or throws ConflictError.
  std::function<TableVersion(const TablePtr& latest)> rewrite{};

  bool is_new() const { return table && table->version == pending_version; }
};

using RelationWrites = std::map<std::string, RelationWrite, NameOrder>;

struct Writes {
  /// The transaction's snapshot, with its own writes applied.
  Snapshot own;
  RelationWrites relations{};
  /// Tables whose rows the caller has seen, so that any change to them is a conflict.
  NameSet observed{};
  /// Whether it takes up files of an old version or another branch, which its own branch does not keep alive.
  bool borrows = false;
  Version retained_from = 0;
  /// The records of steps, sinks and streams that it sets or drops.
  PipelineRecords records{};
  /// The views that a refresh has brought up to date or found so. Their sinks are written after the commit.
  NameSet refreshed{};
  /// The views that commit before a test of theirs can run, because it awaits a step that reads them. Their sinks wait.
  NameSet untested{};
};

}  // namespace lakelet
