#include "commands/automatic_upkeep.h"

#include "base/concurrency/cancellable_lock.h"
#include "catalog/json/table_json.h"
#include "connectors/attaching.h"
#include "upkeep/collection.h"
#include "upkeep/dead_state.h"
#include "upkeep/retention.h"

namespace lakelet {
namespace {

using std::chrono::microseconds;

/// Readers hold no lease, so nothing goes until it has been unreachable for this long.
constexpr microseconds grace_period = CollectionOptions().grace_period;
constexpr const char* round_key = "leases/upkeep";

/// The lake remembers its last round, since the process that does the next may be a new one. That is only advice.
struct Round {
  Version version = 0;
  Timestamp time{};
  /// State that the heads had let go of by this version has been deleted.
  Version state_collected_to = 0;
};

/// The last round that this process saw, so that a refresh for which no round is due makes no request.
struct SeenRound {
  mutable std::atomic<Version> version;
  mutable std::atomic<Timestamp> time;
};

/// Reads the last round, unless there is none, it is damaged, or it is ahead of a log that was restored from a backup.
std::optional<Round> read_round(Log& log) {
  return read_advisory_record(log.store(), round_key, [&](const Record& record) -> std::optional<Round> {
    const Json& json = record.metadata;
    const Round round{json.at("version"), decode_time(json.at("time")), json.at("state_collected_to")};
    if (round.version <= log.known()->version || round.version <= log.latest()->version) return round;
    return std::nullopt;
  });
}

void write_round(ObjectStore& store, const Round& round) {
  Record record{round_key,
                no_write_id,
                {{"version", round.version},
                 {"time", encode_time(round.time)},
                 {"state_collected_to", round.state_collected_to}}};
  store.replace(record.key, start_record(record).view());
}

/// Rounds also go by time, since a lake that is refreshed once a day would take most of a year for its commits.
bool is_due(Database& database, Version last_version, Timestamp last_time) {
  const LakePtr lake = database.log().known();
  const microseconds interval =
      lake->retention ? std::clamp<microseconds>(lake->retention->age, std::chrono::seconds(1), grace_period)
                      : grace_period;
  return lake->version >= last_version + database.environment().tuning.upkeep_commits ||
         std::chrono::abs(database.environment().now() - last_time) >= interval;
}

/// Runs `work`, and returns the message of its error, if it fails. A cancellation is passed on.
std::optional<std::string> failure_of(const std::function<void()>& work) {
  try {
    with_lakelet_errors(work);
    return std::nullopt;
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError& error) {
    return error.what();
  }
}

/// Asks each sink how far it has been written. One that cannot be asked is left out, which holds back expiry.
SinkPositions ask_sinks(Database& database, std::vector<std::string>& notices) {
  SinkPositions positions;
  const LakePtr lake = database.log().known();
  for (const auto& [branch, ref] : lake->refs) {
    for (const auto& [name, record] : ref.head->records.sinks) {
      if (ref.is_tag || record->branch != ref.id) continue;
      const std::optional<std::string> failure = failure_of([&] {
        const auto sink = branch == database.log().branch() ? attached_sink(database, name, *record)
                                                            : remembered_sink(database, name, *record);
        if (!sink) return;
        const CancellableLock turn(sink->turn);
        positions[{ref.id, name}] = sink->connector->contract(std::nullopt).value_or(Contract()).view_version;
      });
      if (positions.contains({ref.id, name})) continue;
      const std::string obstacle = failure ? fmt::format("cannot be read ({})", *failure) : "is not attached";
      notices.push_back(
          fmt::format("the sink {} of the branch {} {}, so history is kept from the oldest change of {} on", name,
                      branch, obstacle, record->view));
    }
  }
  return positions;
}

class Upkeep {
 public:
  explicit Upkeep(const DatabasePtr& database) : database_(database), log_(database->log()) {}

  std::vector<std::string> run() {
    noting("start", [&] {
      if (!claim_round()) return;
      noting("delete old state", [&] { collect_state(); });
      noting("expire old versions", [&] {
        Session session(database_);
        expire_past_retention(session, [&] { return ask_sinks(*database_, notices_); }, step_commits_);
      });
      if (!log_.known()->retention) return;
      noting("collect garbage", [&] {
        Session session(database_);
        collect_in_steps(session, grace_period, step_commits_);
      });
    });
    return std::move(notices_);
  }

 private:
  void noting(const char* task, const std::function<void()>& work) {
    if (const std::optional<std::string> failure = failure_of(work))
      notices_.push_back(fmt::format("upkeep could not {}, and will try again later: {}", task, *failure));
  }

  /// Returns false if no round is due. The round is recorded before its work, so that neither another process nor,
  /// after a failure, the next refresh does the same.
  bool claim_round() {
    std::shared_ptr<const SeenRound> seen = database_->cache().find<SeenRound>(0, 0);
    if (seen && !is_due(*database_, seen->version, seen->time)) return false;
    if (!log_.exists()) return false;
    const std::optional<Round> last = read_round(log_);
    round_ = last ? *last : Round{.time = log_.read_commit(0)->time};
    const bool is_claimed = is_due(*database_, round_.version, round_.time);
    if (is_claimed) {
      // A step covers several times as many commits as have been made since the last, and so catches up.
      constexpr std::uint64_t pace = 4;
      const Version version = log_.known()->version;
      step_commits_ =
          pace * std::max(database_->environment().tuning.upkeep_commits, last ? version - last->version : 0);
      round_.version = version;
      round_.time = database_->environment().now();
    }
    if (!seen) database_->cache().insert(0, 0, seen = std::make_shared<const SeenRound>(), sizeof(SeenRound));
    seen->version = round_.version;
    seen->time = round_.time;
    if (is_claimed) write_round(log_.store(), round_);
    return is_claimed;
  }

  void collect_state() {
    const LakePtr lake = log_.latest();
    const Version first = std::max(round_.state_collected_to, lake->collected_before);
    const Version last = std::min(version_at(log_, *lake, round_.time - grace_period), first + step_commits_);
    if (last <= first) return;
    Cancellation cancellation(database_->options().should_cancel);
    collect_dead_state(log_, cancellation, first, last);
    round_.state_collected_to = last;
    write_round(log_.store(), round_);
  }

  const DatabasePtr& database_;
  Log& log_;
  Round round_;
  std::uint64_t step_commits_ = 0;
  std::vector<std::string> notices_;
};

}  // namespace

std::vector<std::string> run_due_upkeep(const DatabasePtr& database) {
  const LakePtr lake = database->log().known();
  const auto own = lake->refs.find(database->log().branch());
  if (database->options().read_only || own == lake->refs.end() || own->second.is_tag) return {};
  return Upkeep(database).run();
}

}  // namespace lakelet
