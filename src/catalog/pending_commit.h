// A transaction: changes to any number of tables and views, made on one snapshot and published as one commit or not
// at all.
#pragma once

#include "catalog/early_compaction.h"
#include "catalog/publication.h"
#include "table/change_writer.h"
#include "table/net_change.h"

namespace lakelet {

/// All names that are passed to it must be canonical (see `canonical_name`).
class PendingCommit {
 public:
  /// `base` is from a lake that had reached `lake_version`.
  PendingCommit(Log& log, const Environment& environment, Workspace& workspace, SnapshotPtr base, Version lake_version);

  /// The base with the transaction's own writes applied. Each write invalidates references into it.
  const Snapshot& snapshot() const { return writes_.own; }
  const SnapshotPtr& base() const { return base_; }
  Version lake_version() const { return lake_version_; }
  bool has_writes() const {
    return !writes_.relations.empty() || !writes_.records.empty() || writes_.own.schemas != base_->schemas;
  }
  /// A copy of the writes so far serves as a savepoint, to which `return_to` rolls back.
  const Writes& writes() const { return writes_; }
  void return_to(Writes writes) { writes_ = std::move(writes); }

  /// Makes an empty table with a new id, in place of whatever has the name, and its schema if need be.
  void create_table(const std::string& name, Schema schema);
  /// Like `create_table`, but with the id and the contents of a table from an old version or another branch.
  void borrow_table(const std::string& name, TableVersion table);
  /// Replaces a table's contents by those of a table from an old version or another branch.
  void borrow_contents(const std::string& name, const TableVersion& table);
  /// Its sinks, checks and comments go with it. Views that read a dropped or renamed name must be dropped or redefined
  /// before commit.
  void drop(const std::string& name);
  void rename(const std::string& name, const std::string& new_name);
  void set_view(const std::string& name, View view);
  void set_source(const std::string& name, Source source);
  /// An empty `step` or `sink` drops the record of that name.
  void set_step(const std::string& name, std::optional<StepRecord> step);
  void set_sink(const std::string& name, std::optional<SinkRecord> sink);
  void set_stream(const std::string& name, StreamRecord stream);
  /// A null `object` drops the one with that key. What uses it must be dropped or redefined before commit.
  void set_object(const std::string& key, std::shared_ptr<const SqlObject> object);
  void create_schema(const std::string& name);
  void drop_schema(const std::string& name);

  /// What a ChangeWriter needs. Only one change may be written to a table at a time, as each takes the next row ids.
  WriteTarget write_target(const std::string& name) const;
  /// Finishes the writer and adds its change, unless that is empty.
  ChangePtr write(ChangeWriter& writer);
  ChangePtr add_change(const std::string& name, Change change);
  /// Takes over changes that were made to `seen`, another version of that table. Throws ConflictError if they clash.
  void adopt(const std::string& name, const TableVersion& seen, const Changes& changes);
  void rewrite(const std::string& name, std::function<TableVersion(const TablePtr& latest)> rewrite);
  /// Puts the mark on all that the transaction has done to a table so far.
  void mark(const std::string& name, const RunMark& mark);
  /// Takes back all that the transaction has done to the relation of that name.
  void revert(const std::string& name);
  /// Merges the small changes that have piled up on each table, so that a statement costs the same however many came
  /// before it.
  void merge_small_changes();
  /// See EarlyCompaction.
  void start_compaction() { compaction_.start(writes_); }
  void wait_for_compaction() { compaction_.wait(); }

  /// These two serve a merge: a relation keeps its origin on the other branch, and the commit includes that branch.
  void set_origin(const std::string& name, const Origin& origin);
  void include(const Snapshot& merged);
  /// Makes any change by another writer a conflict, for a table that the transaction has written.
  void make_exclusive(const std::string& name) { write_to(name).exclusive = true; }
  void observe(const std::string& name) { writes_.observed.insert(name); }
  void note_refreshed(const std::string& view) { writes_.refreshed.insert(view); }
  void note_untested(const std::string& view) { writes_.untested.insert(view); }
  /// Expires the versions before `time` when the transaction commits. Returns how many those are.
  std::uint64_t expire(Timestamp time);

  ReadPosition position(const std::string& name) const;
  /// Returns the table's changes after `position`, uncommitted ones included, or nothing if some have expired.
  std::optional<TableHistory> history_since(const std::string& name, const ReadPosition& position) const;

  /// Commits, unless there are no writes, and returns the snapshot afterwards. It rebases over other writers' commits,
  /// and throws ConflictError if one of them conflicts.
  SnapshotPtr commit(Contention& contention, const std::string& operation, const std::optional<std::string>& message);
  /// After a conflict, moves the transaction onto `head` with only the views and sources that the conflict did not
  /// touch. Returns false, and changes nothing, if no relation had a conflict.
  bool rebase_unaffected_refreshes(SnapshotPtr head);

 private:
  RelationWrite& write_to(const std::string& name);
  Relation& change_relation(const std::string& name);
  Relation& place(const std::string& name, Relation relation, RelationWrite new_write);
  void append_change(const std::string& name, const ChangePtr& change);

  Log& log_;
  const Environment& environment_;
  Workspace& workspace_;
  SnapshotPtr base_;
  Version lake_version_;
  Writes writes_;
  EarlyCompaction compaction_{workspace_};
};

}  // namespace lakelet
