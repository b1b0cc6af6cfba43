// A transaction: changes to any number of tables and views, made on one snapshot and published as one commit or not
// at all.
#pragma once

#include "catalog/publication.h"
#include "table/change_writer.h"
#include "table/net_change.h"

namespace lakelet {

/// Names are canonical.
class PendingCommit {
 public:
  /// `base` is from a lake that had reached `lake_version`.
  PendingCommit(Log& log, const Environment& environment, Workspace& workspace, SnapshotPtr base, Version lake_version);

  /// Includes the transaction's own writes, each of which invalidates references into it.
  const Snapshot& snapshot() const { return writes_.own; }
  const SnapshotPtr& base() const { return base_; }
  Version lake_version() const { return lake_version_; }
  bool has_writes() const {
    return !writes_.relations.empty() || !writes_.records.empty() || writes_.own.schemas != base_->schemas;
  }
  /// What it has done so far, and a way back to that.
  const Writes& writes() const { return writes_; }
  void return_to(Writes writes) { writes_ = std::move(writes); }

  /// Makes an empty table with a new id, in place of whatever has the name, and its schema if need be.
  void create_table(const std::string& name, Schema schema);
  /// The same for a table with the id and the contents of one from an old version or another branch.
  void borrow_table(const std::string& name, TableVersion table);
  /// Gives a table the contents of such a one.
  void borrow_contents(const std::string& name, const TableVersion& table);
  /// Views that read it must be dropped or redefined before the commit, here and for a rename. Its sinks go with it.
  void drop(const std::string& name);
  void rename(const std::string& name, const std::string& new_name);
  void set_view(const std::string& name, View view);
  void set_source(const std::string& name, Source source);
  /// No value drops it.
  void set_step(const std::string& name, std::optional<StepRecord> step);
  void set_sink(const std::string& name, std::optional<SinkRecord> sink);
  void set_stream(const std::string& name, StreamRecord stream);
  void create_schema(const std::string& name);
  void drop_schema(const std::string& name);

  /// One change is written to a table at a time: each takes the next row ids.
  WriteTarget write_target(const std::string& name) const;
  /// Finishes the writer and adds its change, unless that is empty.
  ChangePtr write(ChangeWriter& writer);
  ChangePtr add_change(const std::string& name, Change change);
  /// Takes over changes that were made to `seen`, another version of that table. ConflictError if they do not fit.
  void adopt(const std::string& name, const TableVersion& seen, const Changes& changes);
  void rewrite(const std::string& name, std::function<TableVersion(const TablePtr& latest)> rewrite);
  /// Puts the mark on all that the transaction has done to a table so far.
  void mark(const std::string& name, const RunMark& mark);
  /// Takes back all that it has done to a table of its base.
  void revert(const std::string& name);
  /// Merges the small changes that have piled up on each table, so that a statement costs the same however many came
  /// before it.
  void merge_small_changes();

  /// For a merge: the relation is the other branch's, and the commit has the effects of all that branch's.
  void set_origin(const std::string& name, const Origin& origin);
  void include(const Snapshot& merged);
  void observe(const std::string& name) { writes_.observed.insert(name); }
  void note_refreshed(const std::string& view) { writes_.refreshed.insert(view); }
  /// Forgets the versions before `time`, and says how many those are.
  std::uint64_t expire(Timestamp time);

  ReadPosition position(const std::string& name) const;
  /// None if that part of the history has expired.
  std::optional<TableHistory> history_since(const std::string& name, const ReadPosition& position) const;

  /// Rebases over commits that do not conflict, else throws ConflictError. With no writes it commits nothing.
  /// Gives the snapshot afterwards.
  SnapshotPtr commit(Contention& contention, const std::string& operation, const std::optional<std::string>& message);
  /// After a conflict: moves onto `head` with only those of its views and sources that the conflict did not touch.
  /// False, and nothing has changed, if it touched none of them.
  bool keep_refreshes_on(SnapshotPtr head);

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
};

}  // namespace lakelet
