#include "sources/postgres/peeking.h"

#include "base/concurrency/call_scope.h"
#include "base/stopwatch.h"
#include "connectors/attaching.h"
#include "sources/postgres/resumption.h"

namespace lakelet {
namespace {

using postgres::Lsn;
using postgres::ObjectId;

/// Finds out which leaves have changed, and stops as soon as `has_enough` says so.
class ChangeFinder final : public postgres::LogVisitor {
 public:
  explicit ChangeFinder(std::function<bool(const ChangeFinder&)> has_enough) : has_enough_(std::move(has_enough)) {}

  /// Whether one of the leaves has a change that a table at `place` lacks.
  bool has_change(const auto& leaves, Lsn place) const {
    return std::ranges::any_of(leaves,
                               [&](ObjectId leaf) { return latest_.contains(leaf) && latest_.at(leaf) >= place; });
  }
  bool has_stopped() const { return has_stopped_; }

  void begin(Lsn commit_start) override { commit_start_ = commit_start; }
  void describe(ObjectId /*table*/, const postgres::LoggedTable& /*columns*/) override {}
  void change(ObjectId table, bool /*is_insert*/, const postgres::LoggedRow& /*old_row*/,
              const postgres::LoggedRow& /*new_row*/) override {
    truncate(table);
  }
  void truncate(ObjectId table) override { latest_[table] = commit_start_; }
  void commit(Lsn /*commit_end*/) override {}
  bool wants_more() override {
    if (CallScope::is_cancelled()) throw_cancelled();
    has_stopped_ = has_enough_(*this);
    return !has_stopped_;
  }

 private:
  std::function<bool(const ChangeFinder&)> has_enough_;
  Lsn commit_start_ = 0;
  /// The start of the last commit that changed each leaf.
  std::map<ObjectId, Lsn> latest_;
  bool has_stopped_ = false;
};

Lsn end_of_log(postgres::Slot& slot) {
  return std::stoll(slot.server().ask("SELECT pg_current_wal_insert_lsn() - '0/0'"));
}

struct FollowedSource {
  bool is_behind(const ChangeFinder& finder) const { return finder.has_change(std::views::keys(shape->leaves), place); }

  std::string name;
  const postgres::TableShape* shape;
  Lsn place;
};

}  // namespace

std::map<std::string, SourceStatus, NameOrder> postgres_statuses(Session& session, const DeclaredSources& sources) {
  const std::string connection = postgres_connection_of(&sources.begin()->second).value();
  postgres::Slot slot(address_with_secrets(session.database(), connection), lake_address(session.database()));
  const postgres::SlotState state = slot.inspect();
  const auto shapes = read_source_shapes(slot.server(), session.connection().context(), sources);
  std::map<std::string, SourceStatus, NameOrder> statuses;
  std::vector<FollowedSource> followed;
  for (const auto& [name, source] : sources) {
    const postgres::TableShape& shape = shapes[statuses.size()];
    const Resumption resumption = find_resumption(session.snapshot().find(name), source, shape, slot.name(), state);
    SourceStatus& status = statuses[name] = {.held_log_bytes = state.held_bytes};
    if (!resumption.reason_to_copy.empty()) {
      status.staleness = {.stale = true, .reason = fmt::format("it needs a copy ({})", resumption.reason_to_copy)};
    } else if (!resumption.new_columns.empty() || !resumption.dropped_columns.empty()) {
      status.staleness = {.stale = true, .reason = "its columns have changed"};
    } else {
      followed.push_back({name, &shape, resumption.place});
    }
  }
  if (followed.empty()) return statuses;

  constexpr double most_seconds = 2;
  const Stopwatch stopwatch;
  ChangeFinder finder([&](const ChangeFinder& so_far) {
    return stopwatch.seconds() > most_seconds ||
           std::ranges::all_of(followed, [&](const FollowedSource& one) { return one.is_behind(so_far); });
  });
  const Lsn end = postgres::flush_log(slot.server());
  std::optional<postgres::LogStream> stream =
      state.is_being_read ? std::nullopt : slot.open_stream(state.ledger.confirmed);
  if (stream) stream->read_until(end, finder);
  for (const FollowedSource& source : followed) {
    Staleness& staleness = statuses.at(source.name).staleness;
    if (source.is_behind(finder)) {
      staleness = {.stale = true, .reason = "the server's log has changes to it"};
    } else if (!stream || finder.has_stopped()) {
      staleness.unchecked[source.name] = stream ? "there is too much log to look through" : "a run is reading its slot";
    }
  }
  return statuses;
}

LogWatcher::LogWatcher(postgres::ServerAddress address, std::string lake_address, bool is_main)
    : address_(std::move(address)), lake_address_(std::move(lake_address)), is_main_(is_main) {}

std::pair<std::string, std::set<ObjectId>> LogWatcher::read_shapes() {
  std::pair<std::string, std::set<ObjectId>> found;
  try {
    for (const postgres::TableShape& shape :
         postgres::read_shapes(slot_->server(), duckdb_.context(), tables_, postgres::LeafSizes::skip)) {
      found.first += postgres::shape_marks(shape).dump() + shape.identity_remedy;
      for (const auto& [id, leaf] : shape.leaves) found.second.insert(id);
    }
  } catch (const InvalidInputError& error) {
    return {error.what(), {}};
  } catch (const NotFoundError& error) {
    return {error.what(), {}};
  }
  return found;
}

void LogWatcher::start_afresh() {
  try {
    if (!slot_) slot_.emplace(address_, lake_address_);
    run_place_ = seen_place_ = postgres::flush_log(slot_->server());
    shapes_ = read_shapes().first;
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError&) {
    slot_.reset();  // The run says why.
  }
}

bool LogWatcher::look() {
  // The size of one file of the log, unless the server was made with another.
  constexpr Lsn most_idle_bytes = 16 << 20;
  if (end_of_log(*slot_) <= seen_place_) return false;
  if (!is_main_) return true;
  const Lsn end = postgres::flush_log(slot_->server());
  const Lsn start = std::exchange(seen_place_, end);
  const auto [shapes, leaves] = read_shapes();
  if (shapes != shapes_) return true;
  const postgres::SlotState state = slot_->inspect();
  // A run has failed, and the watch repeats it after a while; or else the slot has been lost since.
  if (!state.fault.empty()) return std::exchange(had_slot_, false);
  had_slot_ = true;
  if (end - run_place_ > most_idle_bytes) return true;
  ChangeFinder finder([&](const ChangeFinder& so_far) { return so_far.has_change(leaves, start); });
  std::optional<postgres::LogStream> stream = slot_->open_stream(std::max(start, state.ledger.confirmed));
  if (stream) stream->read_until(end, finder);
  return !stream || finder.has_stopped() || finder.has_change(leaves, start);
}

bool LogWatcher::has_news() {
  if (!slot_) {
    start_afresh();
    return slot_.has_value();
  }
  try {
    return look();
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError&) {
    slot_.reset();
    return true;
  }
}

}  // namespace lakelet
