// The lake's one log. Commit N is the object log/N, created with put-if-absent; whoever creates it has committed,
// unless garbage collection had deleted that slot. catalog/retention/floor.h describes how that is told.
#pragma once

#include <mutex>
#include <set>

#include "base/cache.h"
#include "base/concurrency/cancellable_lock.h"
#include "base/environment.h"
#include "catalog/commit.h"

namespace lakelet {

constexpr const char* log_folder = "log";
constexpr const char* checkpoint_folder = "checkpoints";

std::string commit_key(Version version);
std::string checkpoint_key(Version version);
/// Parses the version out of a record's or a checkpoint's name, without its folder.
std::optional<Version> parse_version_name(const std::string& name);
/// Parses the version out of a key. Returns nothing unless the key is that of a commit's record.
std::optional<Version> version_of_record(const std::string& key);

/// A record that is ready for the slot after one parent.
struct Attempt {
  Json metadata;
  Payload payload{};
  /// Identifies the transaction. It is the same in each of its attempts.
  std::string write_id{};
  /// Describes the transaction, so that it can be made again after a lost slot. Without it, only this slot is tried.
  std::function<Json(Payload&)> describe{};
};

/// The lake's log, as seen from one branch or tag. Thread-safe.
class Log {
 public:
  /// Reads slots for `read_slots`, which checks them against the floor afterwards. Not thread-safe.
  class Reader {
   public:
    /// Returns the commit of a version that has happened. Below the floor that is a stub.
    CommitPtr commit(Version version);
    /// Applies the commit after `parent`, which must have happened. Null if garbage collection has taken it.
    LakePtr state_after(const LakeState& parent);
    /// Returns the slot's record, or nothing if the slot is empty.
    std::optional<Record> read_slot(Version version);

   private:
    friend class Log;

    struct Unconfirmed {
      CommitPtr commit;
      std::size_t size_bytes = 0;
    };

    explicit Reader(Log& log) : log_(log) {}

    Record existing_record(Version version);
    CommitPtr decode(const Record& record, Version version);
    /// Returns the state after the record, or null if the record is a stub.
    LakePtr apply(const Record& record, const LakeState& parent);
    /// Whether all the slots read so far can be trusted. Only then do their commits enter the cache.
    bool confirm();

    Log& log_;
    std::map<Version, Unconfirmed> unconfirmed_;
    Version oldest_read_ = pending_version;
    bool is_sound_ = true;
  };

  /// Loads the newest checkpoint and the commits after it. Where there is no lake, the log is empty.
  Log(ObjectStore& store, const Environment& environment, Cache& cache, std::string branch);

  bool exists();
  /// Marks the place as a lake, unless it is one.
  void create();

  /// Returns a state with every commit that finished before the call, from any process. Throws StorageError if the lake
  /// that was opened is no longer there.
  LakePtr latest();
  /// The parent for a try at a commit. It costs one request if the log has not grown, and leaves the other checks of
  /// `latest` to `try_append`.
  LakePtr next_parent();
  /// The latest state that this process has seen, without asking the store.
  LakePtr known();
  /// The log's own branch or tag. Throws NotFoundError if that has been dropped, even if another now has its name.
  const Ref& own_ref(const LakeState& lake);
  SnapshotPtr head() { return own_ref(*latest()).head; }

  /// Returns the state at a version that has happened, or null if garbage collection has taken it.
  LakePtr state_at(Version version);
  /// Returns the commit of a version that has happened. Below the floor that is a stub.
  CommitPtr read_commit(Version version);
  /// Runs `work`, and then asks for the floor once. False if a slot that it read was below it, and so may have been
  /// missing or a stray record: whatever `work` concluded must then be thrown away.
  [[nodiscard]] bool read_slots(const std::function<void(Reader&)>& work);
  /// Asks the store for the floor.
  Version floor();
  /// The highest floor that has been seen, without asking the store.
  Version known_floor() const { return floor_; }

  /// Encodes the proposal. Its time is after the parent's even if clocks disagree, so that a time names one version.
  Attempt prepare(const Proposal& proposal, const LakeState& parent) const;
  /// Makes the commit after `parent`, and gives the state after it; null if another writer got there first.
  LakePtr try_append(const Attempt& attempt, const LakeState& parent);
  /// Commits what `propose` makes of the latest state, if anything, and asks again after losing a race.
  LakePtr append(const std::function<std::optional<Proposal>(const LakeState&)>& propose);
  /// Hold this from reading the latest state until appending, so that threads of one process do not race each other.
  CancellableLock take_turn() { return CancellableLock(turn_); }

  /// When this returns, that state's checkpoint is durable and sound.
  void require_checkpoint(const LakeState& lake);
  /// Returns null if that version has no checkpoint. Throws CorruptDataError if it is damaged.
  LakePtr read_checkpoint(Version version);
  /// Writes again the checkpoints that reading has found damaged, and gives a notice for each, mended or not.
  std::vector<std::string> repair_checkpoints();

  ObjectStore& store() { return store_; }
  const std::string& branch() const { return branch_; }

 private:
  /// `recovered` means that a recovery has made the same transaction in that slot, with other bytes.
  enum class Outcome : std::uint8_t { committed, recovered, lost };

  LakePtr newest_checkpoint(Version at_most);
  /// Follows the log from `latest_`, as far as it is whole. False if the rest has to come from a checkpoint.
  bool read_forward();
  [[noreturn]] void throw_replaced() const;
  /// Reads the write id of the log's first record. Empty if that record is lost or damaged.
  std::string read_lake_id();
  CommitPtr stub_below_floor(Version version);
  void check_for_gap();
  Outcome read_back(const Record& record, PutOutcome outcome);
  /// Finds out whether the put of `record` committed. Throws AmbiguousCommitError if that cannot be told.
  Outcome learn_outcome(const Attempt& attempt, const LakeState& parent, const Record& record, PutOutcome outcome);
  void publish(const LakePtr& lake) noexcept;

  ObjectStore& store_;
  const Environment& environment_;
  Cache& cache_;
  std::string branch_;
  std::atomic<Version> branch_id_ = pending_version;
  std::mutex turn_;
  std::mutex mutex_;
  /// The newest state that has been seen. Null until the lake exists.
  LakePtr latest_;
  /// The write id of the log's first record, which is never deleted.
  std::string lake_id_;
  /// The highest floor that has been seen. It is written under `floor_mutex_`.
  std::atomic<Version> floor_ = 0;
  std::mutex floor_mutex_;
  /// Guards `damaged_checkpoints_`. `mutex_` cannot, because checkpoints are read while that is held.
  std::mutex damage_mutex_;
  std::set<Version> damaged_checkpoints_;
};

}  // namespace lakelet
