// The lake's one log. Commit N is the object log/N, created with put-if-absent; whoever creates it has committed.
#pragma once

#include <mutex>

#include "base/cache.h"
#include "base/environment.h"
#include "catalog/commit.h"
#include "store/staging.h"

namespace lakelet {

/// Thread-safe.
class Log {
 public:
  /// Loads the newest checkpoint and the commits after it. Where there is no lake, the log is empty.
  Log(ObjectStore& store, const Environment& environment, Cache& cache);

  bool exists();
  /// Marks the place as a lake, unless it is one.
  void create();

  /// Has every commit that finished before the call, from any process. StorageError if the lake that was opened is
  /// no longer there.
  SnapshotPtr head();
  /// NotFoundError for a version that is yet to come, or a time before the lake's first commit.
  SnapshotPtr snapshot_at(const AsOf& as_of);

  /// The changes that led to `table`, a committed version, from its version `since`.
  Changes changes_since(Version since, const TableVersion& table);

  /// Makes the commit after `parent`, and gives the snapshot after it; null if another writer got there first.
  /// `write_id` is the same for each attempt of one transaction.
  SnapshotPtr try_append(const Proposal& proposal, const Snapshot& parent, const std::string& write_id,
                         Staging& staging);

  /// Held from reading the head until appending, so that threads of one process do not race each other.
  std::unique_lock<std::mutex> take_turn() { return std::unique_lock(turn_); }

 private:
  /// A snapshot, and the commit's record or the checkpoint that gave it.
  struct Loaded {
    SnapshotPtr snapshot;
    std::string key;
    std::string write_id;
  };

  static Loaded loaded(const Record& record, Snapshot snapshot);
  Loaded newest_checkpoint(Version at_most);
  /// Has no snapshot if there is no such commit yet.
  Loaded read_next(const Snapshot& parent);
  std::shared_ptr<const Commit> read_commit(Version version);
  std::shared_ptr<const Commit> remember(const Record& record, Version version);
  void check_for_gap();
  bool is_ours(const Record& record, PutOutcome outcome);
  void write_checkpoint(const Snapshot& snapshot) noexcept;

  ObjectStore& store_;
  const Environment& environment_;
  Cache& cache_;
  std::mutex turn_;
  std::mutex mutex_;
  /// Has no snapshot until the lake exists.
  Loaded head_;
};

}  // namespace lakelet
