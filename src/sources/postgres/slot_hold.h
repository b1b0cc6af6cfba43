// A transaction's hold on the slot of one connection. Only `main` takes one, and only its holder changes the server.
//
// The slot moves only after the commit is durable, and only if that commit has what the transaction pulled.
#pragma once

#include "connectors/postgres/slot.h"
#include "sources/postgres/connection_sources.h"

namespace lakelet {

class SlotHold final : public OutsideHold {
 public:
  /// Gives the session's hold on that connection's slot. If it has none, this waits for any other process that has one.
  static SlotHold& of(Session& session, const std::string& connection);

  SlotHold(DatabasePtr database, const std::string& connection);
  SlotHold(const SlotHold&) = delete;
  SlotHold& operator=(const SlotHold&) = delete;
  ~SlotHold() override;

  postgres::Slot& slot() { return slot_; }
  /// Publishes the tables. If nothing is committed, that is undone, and a slot that no source has is dropped.
  void publish(const std::vector<postgres::TableShape>& tables);
  /// Notes the sources' positions, after which none has a change before `end`.
  void note_pulled(std::vector<OutsidePosition> positions, postgres::Lsn end);
  /// Unpublishes the tables that the snapshot no longer has, and removes all from the server if it has none.
  void keep_only(const Snapshot& snapshot);

  void confirm(const Snapshot& head) override;

 private:
  void undo();

  DatabasePtr database_;
  std::string connection_;
  postgres::Slot slot_;
  std::vector<OutsidePosition> pulled_;
  postgres::Lsn end_ = 0;
  /// Set while the server may have something that only this transaction wants.
  bool has_prepared_ = false;
  bool has_made_publication_ = false;
  std::set<postgres::ObjectId> published_;
};

/// Gives up on the servers what only the sources that the transaction removes have needed. Call it just before the
/// commit: afterwards a crash would leave a slot that nothing knows of, while a commit that fails costs only a new
/// copy. Returns an error for each server that has to be cleaned up by hand.
std::vector<LakeletError> release_removed_sources(Session& session);

}  // namespace lakelet
