#include "sources/postgres/slot_hold.h"

#include "base/concurrency/call_scope.h"
#include "base/errors.h"
#include "connectors/attaching.h"

namespace lakelet {
namespace {

/// The server's tables that the sources have read.
std::set<postgres::ObjectId> tables_read_by(const DeclaredSources& sources) {
  std::set<postgres::ObjectId> tables;
  for (const auto& [name, source] : sources) {
    if (source.outside) tables.insert(ReadingNote::of(*source.outside).table);
  }
  return tables;
}

}  // namespace

SlotHold& SlotHold::of(Session& session, const std::string& connection) {
  const std::string key = "postgres " + connection;
  if (!session.outside_holds.contains(key))
    session.outside_holds.emplace(key, std::make_unique<SlotHold>(session.shared_database(), connection));
  return static_cast<SlotHold&>(*session.outside_holds.at(key));
}

SlotHold::SlotHold(DatabasePtr database, const std::string& connection)
    : database_(std::move(database)),
      connection_(connection),
      slot_(address_with_secrets(*database_, connection), lake_address(*database_)) {
  slot_.lock([&] { database_->report_progress("waiting for another run that reads from PostgreSQL"); });
}

SlotHold::~SlotHold() {
  if (!has_prepared_) return;
  try {
    const CleanUpScope cleaning;
    undo();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the lake's next run finds the slot by its name.
  }
}

void SlotHold::undo() {
  const DeclaredSources sources = sources_of_connection(*database_->log().head(), connection_);
  const std::set<postgres::ObjectId> kept = tables_read_by(sources);
  if (kept.empty()) slot_.drop_slot();
  if (kept.empty() && has_made_publication_) return slot_.drop_publication();
  std::erase_if(published_, [&](postgres::ObjectId table) { return kept.contains(table); });
  slot_.unpublish(published_);
}

void SlotHold::publish(const std::vector<postgres::TableShape>& tables) {
  const postgres::SlotState before = slot_.inspect();
  has_prepared_ = true;
  has_made_publication_ = has_made_publication_ || !before.has_publication;
  for (const postgres::TableShape& table : tables) {
    if (!before.published.contains(table.id)) published_.insert(table.id);
  }
  slot_.publish(tables);
}

void SlotHold::note_pulled(std::vector<OutsidePosition> positions, postgres::Lsn end) {
  pulled_ = std::move(positions);
  end_ = end;
}

void SlotHold::keep_only(const Snapshot& snapshot) {
  const DeclaredSources sources = sources_of_connection(snapshot, connection_);
  const postgres::SlotState state = slot_.inspect();
  if (sources.empty()) {
    slot_.drop_slot();
    if (state.has_publication) slot_.drop_publication();
    has_prepared_ = false;
    return;
  }
  // A table that is not in the ledger has been published by hand, for a source that is yet to come.
  const std::set<postgres::ObjectId> kept = tables_read_by(sources);
  std::set<postgres::ObjectId> unwanted;
  for (const auto& [table, place] : state.ledger.tables) {
    if (!kept.contains(table)) unwanted.insert(table);
  }
  slot_.unpublish(unwanted);
}

void SlotHold::confirm(const Snapshot& head) {
  const DeclaredSources sources = sources_of_connection(head, connection_);
  postgres::SlotLedger ledger{end_};
  for (const auto& [name, source] : sources) {
    // A source that a check has held back still needs the log.
    if (!source.outside || std::ranges::count(pulled_, *source.outside) == 0) return;
    ledger.tables[ReadingNote::of(*source.outside).table] = source.outside->version;
  }
  if (sources.empty()) return;
  has_prepared_ = false;
  with_error_location<LakeletError>("the server still keeps the log that this commit has read", [&] {
    keep_only(head);
    slot_.confirm(ledger);
  });
}

std::vector<LakeletError> release_removed_sources(Session& session) {
  if (session.database().log().branch() != main_branch) return {};
  // The sources that have gone, by their connections.
  std::map<std::string, const Relation*> removed;
  for (const auto& [name, write] : session.transaction().writes().relations) {
    const Relation* old = session.base()->find(name);
    const std::optional<std::string> connection = postgres_connection_of(old != nullptr ? old->source.get() : nullptr);
    const Relation* now = session.snapshot().find(name);
    if (connection && (now == nullptr || postgres_connection_of(now->source.get()) != connection))
      removed.emplace(*connection, old);
  }
  std::vector<LakeletError> errors;
  for (const auto& [connection, old] : removed) {
    // While the connection has other sources, their next pull sees to whatever is left.
    const bool is_last = old->source->outside && sources_of_connection(session.snapshot(), connection).empty();
    const ReadingNote note = is_last ? ReadingNote::of(*old->source->outside) : ReadingNote();
    const std::string commands = postgres::commands_to_drop(note.slot);
    if (!note.slot.empty() && note.lake != lake_address(session.database())) {
      errors.emplace_back(fmt::format("the source {} is removed, but its slot belongs to the lake at {}, and stays",
                                      old->name, note.lake),
                          "if that lake is gone, run this on the server: " + commands);
      continue;
    }
    try {
      SlotHold::of(session, connection).keep_only(session.snapshot());
    } catch (const CancelledError&) {
      throw;
    } catch (const LakeletError& error) {
      if (note.slot.empty()) continue;
      errors.emplace_back(fmt::format("the source {} is removed, but its slot is still on the server, which keeps all "
                                      "its log for that: {}",
                                      old->name, error.what()),
                          "on the server, run: " + commands);
    }
  }
  return errors;
}

}  // namespace lakelet
