// What a lake has on a server for one connection: a replication slot, and a publication of the same name whose comment
// is the slot's ledger.
//
// The slot must move on while our tables are idle, and a lake commits nothing for that. So a slot that is ahead of the
// lake does not by itself mean that the lake has missed a change. The ledger says whether it has.
#pragma once

#include "connectors/postgres/log_stream.h"
#include "connectors/postgres/table_shape.h"

namespace lakelet::postgres {

/// It is written before the slot is moved, and so is never behind the slot, unless something else has moved that.
struct SlotLedger {
  /// The slot may have forgotten the log before this place.
  Lsn confirmed = 0;
  /// For each table, the place of its last change or copy. It has no change between there and `confirmed`.
  std::map<ObjectId, Lsn> tables{};
};

struct SlotState {
  /// Why the slot cannot be read. It is empty if it can.
  std::string fault{};
  SlotLedger ledger{};
  /// How much log the server keeps for the slot. Empty if there is no slot.
  std::optional<std::uint64_t> held_bytes{};
  bool is_being_read = false;
  bool has_publication = false;
  /// Whether the publication has every kind of change, and gives those of a partition under its own name.
  bool publishes_all = false;
  /// A mark for each published table, which lasts as long as the table has been published whole without a break. It is
  /// empty for one that is published with a filter or a list of columns.
  std::map<ObjectId, std::string> published{};

  std::string mark_of(ObjectId table) const { return published.contains(table) ? published.at(table) : ""; }
};

/// A connection in a snapshot, which has just the transactions before `place`.
struct SlotSnapshot {
  std::shared_ptr<Server> reader;
  Lsn place = 0;
};

/// Only the holder of `lock` may call the methods that change something on the server.
class Slot {
 public:
  /// Connects, and throws InvalidInputError unless the server can decode its log. The slot's name follows from the
  /// connection and the lake's address, so a copy of a lake has another.
  Slot(ServerAddress address, std::string lake_address);

  const std::string& name() const { return name_; }
  Server& server() { return server_; }
  SlotState inspect();
  /// Starts to read at that place. Returns nothing if the slot has been moved past it.
  std::optional<LogStream> open_stream(Lsn start);
  /// Takes a snapshot without a slot. Its place is only near the true one, so no stream can go on from there.
  SlotSnapshot take_plain_snapshot();

  /// Keeps every other process from changing the slot until this object goes. It waits a while for one that has it.
  void lock(const std::function<void()>& on_waiting);
  /// The server decodes its log from the last restart point before the slot's place, and keeps it from there on. It
  /// writes such a point every 15 seconds, and this adds one now if the role may.
  void mark_restart_point();
  /// Makes the publication or mends its settings, and adds those of the tables that it lacks.
  void publish(const std::vector<TableShape>& tables);
  /// Makes the slot, in place of any that there is, and gives the snapshot at which its stream starts.
  SlotSnapshot create();
  /// Takes a snapshot at an exact place, for which it needs a second slot for a moment.
  SlotSnapshot take_exact_snapshot();
  void write_ledger(const SlotLedger& ledger);
  /// Writes the ledger, and then moves the slot to its place.
  void confirm(const SlotLedger& ledger);
  /// Takes the tables out of the publication.
  void unpublish(const std::set<ObjectId>& tables);
  void drop_slot();
  void drop_publication();

 private:
  Server connect_for_replication();
  SlotSnapshot export_snapshot(const std::string& slot, bool is_temporary);

  ServerAddress address_;
  std::string lake_address_;
  Server server_;
  std::string name_;
  bool may_mark_restart_points_ = false;
};

/// The commands with which a user can remove a slot and its publication.
std::string commands_to_drop(const std::string& slot);

}  // namespace lakelet::postgres
