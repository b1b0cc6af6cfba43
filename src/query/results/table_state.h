// What stands behind a Table: one version of a table, or a draft of it.
#pragma once

#include "lakelet/table.h"
#include "query/session.h"

namespace lakelet {

/// The writes that lead from a committed table to a draft.
struct DraftChain {
  SnapshotPtr base;
  Changes changes{};
  /// The operation that the commit's record will name.
  std::string operation{};
  std::uint64_t payload_bytes = 0;
  /// Shared by all drafts that start with the same write, since only one of them can be committed.
  std::shared_ptr<std::atomic<bool>> is_committed = std::make_shared<std::atomic<bool>>(false);
};

struct Table::State {
  DatabasePtr database;
  SnapshotPtr snapshot;
  const Relation& relation;
  /// Empty for a committed version, and for a transaction's uncommitted table, which can only be read.
  std::optional<DraftChain> draft{};

  bool is_committed() const { return relation.table->version != pending_version; }
  /// Runs `work`, which reads the table's files. Throws `Error` if they are gone because this version has expired.
  template <class Error, class Work>
  auto reading(Work work) const {
    try {
      return work();
    } catch (const CorruptDataError&) {
      if (const auto reason = expiry()) throw Error(*reason, "go on from latest(); a tag keeps a version");
      throw;
    }
  }
  std::optional<std::string> expiry() const;
};

Table make_table(DatabasePtr database, SnapshotPtr snapshot, const std::string& name,
                 std::optional<DraftChain> draft = {});
/// Returns the session's table of that name, without its rows.
Table describe_table(Session& session, const std::string& name);

}  // namespace lakelet
