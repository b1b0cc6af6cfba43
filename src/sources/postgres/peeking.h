// Looks at the server's log without taking anything from it: for the status of sources, and for a watch.
#pragma once

#include "connectors/bare_connection.h"
#include "connectors/postgres/slot.h"
#include "sources/postgres/connection_sources.h"
#include "sources/sources.h"

namespace lakelet {

/// Gives the status of each of the sources, which are all those of one connection.
std::map<std::string, SourceStatus, NameOrder> postgres_statuses(Session& session, const DeclaredSources& sources);

/// Tells when a run would find something on one connection. It stays connected between its looks.
class LogWatcher {
 public:
  /// With `is_main`, changes of other tables count only once they fill so much log that the slot should move.
  LogWatcher(postgres::ServerAddress address, std::string lake_address, bool is_main);

  void add(const postgres::WantedTable& table) { tables_.push_back(table); }
  /// Call it just before a run, which then deals with all that has happened so far.
  void start_afresh();
  /// Whether anything has happened since then. A server that goes away or comes back counts too.
  bool has_news();

 private:
  /// Gives the shapes as text, and the ids of all their leaves.
  std::pair<std::string, std::set<postgres::ObjectId>> read_shapes();
  bool look();

  postgres::ServerAddress address_;
  std::string lake_address_;
  bool is_main_;
  std::vector<postgres::WantedTable> tables_;
  BareConnection duckdb_;
  /// Empty while the server cannot be reached.
  std::optional<postgres::Slot> slot_;
  std::string shapes_;
  bool had_slot_ = false;
  /// The end of the log before the last run, and at the last look.
  postgres::Lsn run_place_ = 0;
  postgres::Lsn seen_place_ = 0;
};

}  // namespace lakelet
