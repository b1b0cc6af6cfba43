#include "sources/postgres/pull.h"

#include <list>

#include "base/errors.h"
#include "base/stopwatch.h"
#include "catalog/conflicts.h"
#include "connectors/attaching.h"
#include "connectors/postgres/table_copy.h"
#include "sources/checks.h"
#include "sources/postgres/pulled_table.h"
#include "sources/postgres/slot_hold.h"

namespace lakelet {
namespace {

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
        positions.push_back(
            with_lakelet_errors([&] { return write_pulled_table(session_, table, reading(table), report); }));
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

  ServerReading reading(const PulledTable& table) {
    return {snapshot_, slot().name(), state_.mark_of(table.shape.id), hold_ != nullptr, options_.full};
  }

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
