// Does a commit's share of compaction beside the statements that come before it.
//
// That share works on the version from which a transaction started, so it need not wait for the transaction's changes.
// A statement seldom keeps all threads busy, whereas at the commit nothing else is left to do.
#pragma once

#include <list>

#include "catalog/writes.h"
#include "columnar/workspace.h"

namespace lakelet {

class EarlyCompaction {
 public:
  explicit EarlyCompaction(Workspace& workspace) : workspace_(workspace) {}

  /// Starts on the tables that have been written and have much that is due, as far as threads are spare.
  void start(const Writes& writes);
  /// No work may outlast the call that started it.
  void wait();
  /// After `wait`, gives that version compacted as the commit of those changes would, if that has been done.
  std::optional<TableVersion> find(const TableVersion& table, const Changes& coming) const;

 private:
  struct Share {
    Share(Workspace& workspace, TablePtr from)
        : table(std::move(from)), job(workspace.threads, workspace.cancellation) {}

    TablePtr table;
    std::optional<TableVersion> compacted;
    Job job;
  };

  const Share* share_of(const TableVersion& table) const;

  Workspace& workspace_;
  std::list<Share> shares_;
};

}  // namespace lakelet
