// Changes to any number of tables and views, made on one snapshot and published as one commit or not at all.
#pragma once

#include "catalog/draft.h"
#include "catalog/log.h"
#include "table/change_writer.h"
#include "table/net_change.h"

namespace lakelet {

/// Names are canonical.
class Transaction {
 public:
  /// `workspace.staging` belongs to this transaction alone.
  Transaction(Log& log, const Environment& environment, Workspace& workspace, SnapshotPtr base);

  /// Includes the transaction's own writes, each of which invalidates references into it.
  const Snapshot& snapshot() const { return current_; }
  const SnapshotPtr& base() const { return base_; }
  bool has_writes() const { return !drafts_.empty() || current_.schemas != base_->schemas; }

  /// Makes an empty table with a new id, in place of whatever has the name, and its schema if need be.
  void create_table(const std::string& name, Schema schema);
  /// Views that read it must be dropped or redefined before the commit.
  void drop(const std::string& name);
  void set_view(const std::string& name, View view);
  void set_source(const std::string& name, Source source);
  void create_schema(const std::string& name);
  void drop_schema(const std::string& name);

  /// One change is written at a time: each takes the next row ids.
  WriteTarget write_target(const std::string& name) const;
  /// Finishes the writer and adds its change, unless that is empty.
  ChangePtr write(ChangeWriter& writer);

  ReadPosition position(const std::string& name) const;
  TableHistory history_since(const std::string& name, const ReadPosition& position) const;

  /// Rebases over commits that do not conflict, else throws ConflictError. With no writes it commits nothing.
  /// Gives the snapshot afterwards, and ends the transaction.
  SnapshotPtr commit(const std::string& operation);

 private:
  Draft& draft(const std::string& name);
  Relation& change_relation(const std::string& name);

  Log& log_;
  const Environment& environment_;
  Workspace& workspace_;
  SnapshotPtr base_;
  Snapshot current_;
  Drafts drafts_;
  RowId next_row_id_ = first_provisional_row_id;
};

}  // namespace lakelet
