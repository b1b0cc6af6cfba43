#include "sources/postgres/pull.h"

#include <list>

#include "base/errors.h"
#include "base/stopwatch.h"
#include "catalog/conflicts.h"
#include "connectors/attaching.h"
#include "connectors/postgres/table_copy.h"
#include "sources/checks.h"
#include "sources/postgres/logged_changes.h"
#include "sources/postgres/slot_hold.h"
#include "sources/versioned/column_changes.h"

namespace lakelet {
namespace {

/// One source, during one attempt to read the server.
struct PulledTable {
  bool is_copied() const { return !resumption.reason_to_copy.empty(); }

  const std::string& name;
  const Source& settings;
  postgres::TableShape shape;
  Resumption resumption;
  std::optional<LoggedChanges> changes{};
};

std::vector<std::string> key_in_lake(const PulledTable& table) {
  const std::vector<std::string> given = table.settings.settings.at("pk");
  const auto is_same = [](const std::string& a, const std::string& b) { return StringUtil::CIEquals(a, b); };
  const std::vector<std::string>& key = table.shape.key;
  if (key.empty()) return given;
  if (given.empty() || std::ranges::is_permutation(given, key, is_same)) return key;
  throw InvalidInputError(
      fmt::format("its pk is {}, but its key on the server is {}", fmt::join(given, ", "), fmt::join(key, ", ")),
      "leave pk out");
}

class ConnectionPull {
 public:
  ConnectionPull(Session& session, const DeclaredSources& sources, const PostgresPullOptions& options)
      : session_(session),
        sources_(sources),
        options_(options),
        connection_(postgres_connection_of(&sources.begin()->second).value()) {}

  std::vector<SourceReport> run() {
    const Stopwatch stopwatch;
    const std::string names = fmt::to_string(fmt::join(std::views::keys(sources_), ", "));
    with_error_location<LakeletError>((sources_.size() == 1 ? "source " : "sources ") + names,
                                      [&] { with_lakelet_errors([&] { read_server(); }); });
    const double shared_seconds = stopwatch.seconds() / static_cast<double>(tables_.size());
    std::vector<SourceReport> reports;
    std::vector<OutsidePosition> positions;
    for (PulledTable& table : tables_) {
      const Stopwatch own_stopwatch;
      SourceChecks checks(session_, table.name);
      SourceReport& report = reports.emplace_back(SourceReport{table.name});
      with_error_location<LakeletError>("source " + table.name, [&] {
        positions.push_back(with_lakelet_errors([&] { return write(table, report); }));
      });
      checks.declare({}, report);
      report.seconds = shared_seconds + own_stopwatch.seconds();
    }
    if (hold_ != nullptr) hold_->note_pulled(std::move(positions), end_);
    return reports;
  }

 private:
  postgres::Slot& slot() { return hold_ != nullptr ? hold_->slot() : *own_slot_; }
  ClientContext& context() { return session_.connection().context(); }
  bool copies_all() const { return std::ranges::all_of(tables_, &PulledTable::is_copied); }
  bool copies_any() const { return std::ranges::any_of(tables_, &PulledTable::is_copied); }

  void read_server() {
    Database& database = session_.database();
    database.check_writable();
    if (options_.is_trial || database.log().branch() != main_branch) {
      own_slot_.emplace(address_with_secrets(database, connection_), lake_address(database));
    } else {
      hold_ = &SlotHold::of(session_, connection_);
      check_lake_has_not_moved_on();
    }
    if (read_log_alone()) return;
    constexpr int most_snapshots = 5;
    for (int snapshots = 1; !read_with_snapshot(); ++snapshots) {
      if (snapshots != most_snapshots) continue;
      throw StorageError("a table was altered or truncated each time that its copy was about to start", "try again");
    }
  }

  /// The run that we may have waited for has moved the slot, and copying would be wasted on a commit that must fail.
  void check_lake_has_not_moved_on() {
    const auto positions_in = [&](const Snapshot& snapshot) {
      std::map<std::string, std::optional<OutsidePosition>> positions;
      for (const auto& [name, source] : sources_of_connection(snapshot, connection_)) positions[name] = source.outside;
      return positions;
    };
    if (positions_in(*session_.database().log().head()) != positions_in(*session_.base()))
      throw_conflict("pulled from the same connection");
  }

  void survey(postgres::Server& server) {
    tables_.clear();
    std::vector<postgres::TableShape> shapes = read_source_shapes(server, context(), sources_);
    for (const auto& [name, source] : sources_) {
      postgres::TableShape& shape = shapes[tables_.size()];
      postgres::check_replica_identity(shape);
      Resumption resumption = find_resumption(session_.snapshot().find(name), source, shape, slot().name(), state_);
      if (options_.full && resumption.reason_to_copy.empty())
        resumption.reason_to_copy = "a full refresh was asked for";
      if (const auto known = found_reasons_.find(name); known != found_reasons_.end())
        resumption.reason_to_copy = known->second;
      key_in_lake(tables_.emplace_back(name, source, std::move(shape), std::move(resumption)));
    }
    remember_reasons();
  }

  /// The first reason is the one to report, and it still holds after the server has been set right.
  void remember_reasons() {
    for (const PulledTable& table : tables_) {
      if (table.is_copied()) found_reasons_.emplace(table.name, table.resumption.reason_to_copy);
    }
  }

  /// Returns false if some table needs a copy.
  bool read_log_alone() {
    state_ = slot().inspect();
    // The server decodes while we do the rest.
    std::optional<postgres::LogStream> stream;
    if (state_.fault.empty()) stream = slot().open_stream(state_.ledger.confirmed);
    if (hold_ != nullptr) slot().mark_restart_point();
    // The shapes are read after the end is chosen, so that they show whatever was altered before it.
    end_ = postgres::flush_log(slot().server());
    survey(slot().server());
    if (!copies_any()) follow_log(std::move(stream));
    return !copies_any();
  }

  /// Without a stream, the tables need a copy after all.
  void follow_log(std::optional<postgres::LogStream> stream) {
    std::multimap<postgres::ObjectId, LoggedChanges*> by_leaf;
    for (PulledTable& table : tables_) {
      if (table.is_copied()) continue;
      table.changes.emplace(session_.workspace(), table.shape, table.resumption);
      for (const auto& [id, leaf] : table.shape.leaves) by_leaf.emplace(id, &*table.changes);
    }
    std::string obstacle = stream ? "" : "the slot has just moved on";
    try {
      if (stream) read_logged_changes(*stream, end_, by_leaf, session_.workspace().cancellation);
    } catch (const InvalidInputError& error) {
      // The server would stop at the same place each time, as it does at text that it cannot turn into UTF-8.
      obstacle = fmt::format("its log cannot be read: {}", error.what());
    }
    for (PulledTable& table : tables_) {
      if (table.is_copied()) continue;
      table.resumption.reason_to_copy = obstacle;
      table.changes->end();
    }
    remember_reasons();
  }

  /// Returns false if a table was altered between the snapshot and its lock.
  bool read_with_snapshot() {
    session_.database().report_progress("taking a snapshot in PostgreSQL, which waits for its open transactions");
    const bool is_new_slot = copies_all();
    if (hold_ == nullptr) {
      // Without a slot of its own, only a snapshot of all the tables is sure to have whole transactions.
      for (const PulledTable& table : tables_)
        found_reasons_.emplace(table.name, "a table of its connection needs a copy");
      snapshot_ = slot().take_plain_snapshot();
    } else {
      std::vector<postgres::TableShape> shapes;
      for (const PulledTable& table : tables_) shapes.push_back(table.shape);
      hold_->publish(shapes);
      snapshot_ = is_new_slot ? slot().create() : slot().take_exact_snapshot();
      state_ = slot().inspect();
    }
    end_ = snapshot_.place;
    survey(*snapshot_.reader);
    if (!copies_all()) follow_log(slot().open_stream(state_.ledger.confirmed));
    if (!lock_copied_tables()) {
      snapshot_ = {};
      return false;
    }
    if (hold_ != nullptr) note_copies(is_new_slot);
    return true;
  }

  bool lock_copied_tables() {
    for (const PulledTable& table : tables_) {
      if (table.is_copied()) postgres::lock_for_copy(*snapshot_.reader, table.shape);
    }
    const std::vector<postgres::TableShape> latest =
        read_source_shapes(slot().server(), context(), sources_, postgres::LeafSizes::skip);
    return std::ranges::equal(tables_, latest, [&](const PulledTable& table, const postgres::TableShape& shape) {
      const bool is_published = hold_ == nullptr || !state_.mark_of(shape.id).empty();
      return !table.is_copied() || (is_published && postgres::shape_marks(shape) == postgres::shape_marks(table.shape));
    });
  }

  /// Enters the copies in the ledger, so that the next run can go on from them even if this one dies after its commit.
  void note_copies(bool is_new_slot) {
    if (is_new_slot) state_.ledger.confirmed = end_;
    for (const PulledTable& copied : tables_) {
      if (!copied.is_copied()) continue;
      bool is_followed_too = false;
      // Another source of the same table has followed the log up to here, and needs its old entry if this run fails.
      for (PulledTable& other : tables_) {
        if (other.is_copied() || other.shape.id != copied.shape.id) continue;
        other.resumption.place = end_;
        is_followed_too = true;
      }
      if (!is_followed_too) state_.ledger.tables[copied.shape.id] = end_;
    }
    slot().write_ledger(state_.ledger);
  }

  void fit_columns(const PulledTable& pulled, SourceTable& table, SourceReport& report) {
    const std::vector<std::string> key = key_in_lake(pulled);
    const std::optional<Relation>& earlier = table.earlier();
    if (earlier && earlier->source->outside) {
      const Schema& schema = *earlier->table->schema;
      const ColumnChanges changes(*earlier, pulled.shape.fields);
      if (!options_.full) changes.check_readers(session_);
      report.notices = changes.notices();
      if (names_of(schema, schema.pk) == key && changes.apply(session_)) return;
    }
    invariant(pulled.is_copied(), "a table that follows the log keeps its key");
    table.create(pulled.shape.fields, key);
  }

  /// Returns whether any row has changed.
  bool copy_rows(const PulledTable& pulled, SourceTable& table) {
    session_.database().report_progress("copying " + pulled.name);
    const ChunkFeed rows = [&](const std::function<void(DataChunk&)>& visit) {
      postgres::TableCopy copy(snapshot_.reader, pulled.shape);
      while (DataChunk* chunk = copy.next()) {
        session_.workspace().cancellation.check();
        visit(*chunk);
      }
    };
    if (session_.snapshot().at(pulled.name).table->row_count != 0) return table.replace_rows(rows);
    return table.change([&](ChangeWriter& writer) { rows([&](DataChunk& chunk) { writer.insert(chunk); }); });
  }

  void add_notices_of_copy(const PulledTable& pulled, const Source* old, SourceReport& report) {
    for (const std::string& column : pulled.shape.unlogged_columns)
      report.notices.push_back(
          fmt::format("the generated column {} is left out, since the server's log lacks it", column));
    if (pulled.shape.is_partitioned && !pulled.shape.has_primary_key) {
      report.notices.emplace_back(
          "it has no primary key, so give each new partition a replica identity, or the server refuses to update it");
    }
    if (hold_ == nullptr || !postgres_connection_of(old) || !old->outside) return;
    const ReadingNote note = ReadingNote::of(*old->outside);
    if (note.slot.empty() || note.lake == lake_address(session_.database())) return;
    report.notices.push_back(fmt::format(
        "this lake now has a slot of its own; if the lake at {} is gone, run this on the server, which keeps "
        "all its log for that lake: {}",
        note.lake, postgres::commands_to_drop(note.slot)));
  }

  OutsidePosition write(PulledTable& pulled, SourceReport& report) {
    SourceTable table(session_, report);
    const Source* old = table.earlier() ? table.earlier()->source.get() : nullptr;
    fit_columns(pulled, table, report);
    ReadingNote note{.table = pulled.shape.id, .shape = postgres::shape_marks(pulled.shape)};
    if (hold_ != nullptr || !pulled.is_copied()) {
      note.slot = slot().name();
      note.lake = lake_address(session_.database());
      note.published = state_.mark_of(note.table);
    }
    OutsidePosition position{pulled.shape.table_id, pulled.is_copied() ? end_ : pulled.resumption.place,
                             note.to_json()};
    if (pulled.is_copied()) {
      // A snapshot that no stream meets need not be committed just for its place.
      const bool is_same =
          !copy_rows(pulled, table) && old != nullptr && old->outside && old->outside->note == position.note;
      if (is_same && note.slot.empty()) position = *old->outside;
      add_notices_of_copy(pulled, old, report);
      report.fallback = pulled.resumption.reason_to_copy;
    } else {
      pulled.changes->write(table);
      pulled.changes.reset();
      report.start = old->outside->version;
    }
    report.end = position.version;
    report.kind = pulled.is_copied() ? "snapshot_diff" : "change_feed";
    table.record({pulled.settings.kind, pulled.settings.settings, pulled.settings.from_project, {}, position});
    return position;
  }

  Session& session_;
  const DeclaredSources& sources_;
  PostgresPullOptions options_;
  std::string connection_;
  /// A pull that may change the server has the hold, and any other a connection of its own.
  SlotHold* hold_ = nullptr;
  std::optional<postgres::Slot> own_slot_;

  postgres::SlotState state_;
  std::map<std::string, std::string> found_reasons_;
  postgres::SlotSnapshot snapshot_;
  /// The place up to which all the tables are read.
  postgres::Lsn end_ = 0;
  std::list<PulledTable> tables_;
};

}  // namespace

std::vector<SourceReport> pull_postgres(Session& session, const DeclaredSources& sources,
                                        const PostgresPullOptions& options) {
  return ConnectionPull(session, sources, options).run();
}

}  // namespace lakelet
