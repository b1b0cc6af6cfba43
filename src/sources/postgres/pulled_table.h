// One source's part in a pull from PostgreSQL, and how what was read for it reaches its table.
#pragma once

#include "sources/postgres/logged_changes.h"

namespace lakelet {

struct PulledTable {
  bool is_copied() const { return !resumption.reason_to_copy.empty(); }

  const std::string& name;
  const Source& settings;
  postgres::TableShape shape;
  Resumption resumption;
  /// Set if it has followed the log.
  std::optional<LoggedChanges> changes{};
};

/// How the server was read.
struct ServerReading {
  /// The snapshot in which a table is copied, if it is.
  const postgres::SlotSnapshot& snapshot;
  /// The slot's name, and the table's mark in its publication.
  std::string slot;
  std::string published;
  /// Whether the slot's stream will meet a copy.
  bool holds_slot = false;
  bool is_full = false;
};

/// The server's key, or else the user's. Throws InvalidInputError if the two differ.
std::vector<std::string> key_in_lake(const PulledTable& table);

/// Gives the source's table its columns and rows, and returns the position that it has recorded.
OutsidePosition write_pulled_table(Session& session, PulledTable& pulled, const ServerReading& reading,
                                   SourceReport& report);

}  // namespace lakelet
