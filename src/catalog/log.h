// The lake's one log. Commit N is the object log/N, created with put-if-absent; whoever creates it has committed,
// unless garbage collection had deleted that slot. catalog/floor.h describes how that is told.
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
/// Of a record's or a checkpoint's name in its folder.
std::optional<Version> version_named(const std::string& name);
/// None unless the key is that of a commit's record.
std::optional<Version> version_of_record(const std::string& key);

/// A record that is ready for the slot after one parent.
struct Attempt {
  Json metadata;
  Payload payload{};
  /// The same for each attempt of one transaction.
  std::string write_id{};
  /// Describes the transaction, so that it can be made again after a lost slot. Without it, only this slot is tried.
  std::function<Json(Payload&)> describe{};
};

/// As seen from one branch or tag. Thread-safe.
class Log {
 public:
  /// Reads slots for `read_slots`, which checks them against the floor afterwards. For one thread.
  class Reader {
   public:
    /// For a version that has happened. Below the floor it is a stub.
    CommitPtr commit(Version version);
    /// For a version that has happened. Null if garbage collection has taken it.
    LakePtr state_after(const LakeState& parent);
    /// None if the slot is empty.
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
    /// Null for a stub.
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

  /// Has every commit that finished before the call, from any process. StorageError if the lake that was opened is
  /// no longer there.
  LakePtr latest();
  /// The parent for a try at a commit. It costs one request if the log has not grown, and leaves the other checks of
  /// `latest` to `try_append`.
  LakePtr next_parent();
  /// The latest that has been seen, without asking the store.
  LakePtr known();
  /// NotFoundError if the branch has been dropped since it was first used, even if another now has its name.
  const Ref& own_ref(const LakeState& lake);
  SnapshotPtr head() { return own_ref(*latest()).head; }

  /// For a version that has happened. Null if garbage collection has taken it.
  LakePtr state_at(Version version);
  /// For a version that has happened. Below the floor it is a stub.
  CommitPtr read_commit(Version version);
  /// Runs `work`, and then asks for the floor once. False if a slot that it read was below it, and so may have been
  /// missing or a stray record: whatever `work` concluded must then be thrown away.
  [[nodiscard]] bool read_slots(const std::function<void(Reader&)>& work);
  /// Asks the store.
  Version floor();
  /// The highest that has been seen, without asking the store.
  Version known_floor() const { return floor_; }

  /// Times ascend even if clocks disagree, so that a time names one version.
  Attempt prepare(const Proposal& proposal, const LakeState& parent) const;
  /// Makes the commit after `parent`, and gives the state after it; null if another writer got there first.
  LakePtr try_append(const Attempt& attempt, const LakeState& parent);
  /// Commits what `propose` makes of the latest state, if anything, and asks again after losing a race.
  LakePtr append(const std::function<std::optional<Proposal>(const LakeState&)>& propose);
  /// Held from reading the latest state until appending, so that threads of one process do not race each other.
  CancellableLock take_turn() { return CancellableLock(turn_); }

  /// When this returns, that state's checkpoint is durable and sound.
  void require_checkpoint(const LakeState& lake);
  /// Null if there is none. CorruptDataError if it is damaged.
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
  bool read_on();
  [[noreturn]] void throw_replaced() const;
  /// Empty if the log's first record is lost or damaged.
  std::string read_lake_id();
  CommitPtr stub_below_floor(Version version);
  void check_for_gap();
  Outcome read_back(const Record& record, PutOutcome outcome);
  /// AmbiguousCommitError if it cannot be told.
  Outcome learn_outcome(const Attempt& attempt, const LakeState& parent, const Record& record, PutOutcome outcome);
  void publish(const LakePtr& lake) noexcept;

  ObjectStore& store_;
  const Environment& environment_;
  Cache& cache_;
  std::string branch_;
  std::atomic<Version> branch_id_ = pending_version;
  std::mutex turn_;
  std::mutex mutex_;
  /// Null until the lake exists.
  LakePtr latest_;
  /// The write id of the log's first record, which is never deleted.
  std::string lake_id_;
  /// The highest floor that has been seen. It is written under `floor_mutex_`.
  std::atomic<Version> floor_ = 0;
  std::mutex floor_mutex_;
  /// Apart from `mutex_`, under which checkpoints are read.
  std::mutex damage_mutex_;
  std::set<Version> damaged_checkpoints_;
};

}  // namespace lakelet
