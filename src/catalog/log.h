// The lake's one log. Commit N is the object log/N, created with put-if-absent; whoever creates it has committed.
#pragma once

#include <mutex>
#include <set>

#include "base/cache.h"
#include "base/environment.h"
#include "catalog/commit.h"

namespace lakelet {

constexpr const char* log_folder = "log";
constexpr const char* checkpoint_folder = "checkpoints";

std::string commit_key(Version version);
std::string checkpoint_key(Version version);
/// Of a record's or a checkpoint's name in its folder.
std::optional<Version> version_named(const std::string& name);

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
  /// Loads the newest checkpoint and the commits after it. Where there is no lake, the log is empty.
  Log(ObjectStore& store, const Environment& environment, Cache& cache, std::string branch);

  bool exists();
  /// Marks the place as a lake, unless it is one.
  void create();

  /// Has every commit that finished before the call, from any process. StorageError if the lake that was opened is
  /// no longer there.
  LakePtr latest();
  /// The latest that has been seen, without asking the store.
  LakePtr known();
  /// NotFoundError if the branch has been dropped since it was first used, even if another now has its name.
  const Ref& own_ref(const LakeState& lake);
  SnapshotPtr head() { return own_ref(*latest()).head; }

  /// For a version that has happened. Null if garbage collection has taken it.
  LakePtr state_at(Version version);
  /// The same, for the version after `parent`.
  LakePtr state_after(const LakeState& parent);
  std::shared_ptr<const Commit> read_commit(Version version);

  /// Times ascend even if clocks disagree, so that a time names one version.
  Attempt prepare(const Proposal& proposal, const LakeState& parent) const;
  /// Makes the commit after `parent`, and gives the state after it; null if another writer got there first.
  LakePtr try_append(const Attempt& attempt, const LakeState& parent);
  /// Commits what `propose` makes of the latest state, if anything, and asks again after losing a race.
  LakePtr append(const std::function<std::optional<Proposal>(const LakeState&)>& propose);
  /// Held from reading the latest state until appending, so that threads of one process do not race each other.
  std::unique_lock<std::mutex> take_turn() { return std::unique_lock(turn_); }

  /// When this returns, that state's checkpoint is durable and sound.
  void require_checkpoint(const LakeState& lake);
  /// Null if there is none. CorruptDataError if it is damaged.
  LakePtr read_checkpoint(Version version);
  /// Writes again the checkpoints that reading has found damaged, and gives a notice for each, mended or not.
  std::vector<std::string> repair_checkpoints();

  ObjectStore& store() { return store_; }
  const std::string& branch() const { return branch_; }

 private:
  LakePtr newest_checkpoint(Version at_most);
  Record existing_record(Version version);
  std::shared_ptr<const Commit> remember(const Record& record, Version version);
  /// Null for a stub.
  LakePtr apply(const Record& record, const LakeState& parent);
  void check_for_gap();
  std::optional<Record> find_own(const Attempt& attempt, const LakeState& parent, PutOutcome outcome);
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
  /// Apart from `mutex_`, under which checkpoints are read.
  std::mutex damage_mutex_;
  std::set<Version> damaged_checkpoints_;
};

}  // namespace lakelet
