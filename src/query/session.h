// One call's work on a lake: a transaction, and the DuckDB connections through which SQL sees it.
#pragma once

#include <optional>

#include "catalog/pending_commit.h"
#include "query/connection.h"
#include "query/database.h"

namespace lakelet {

/// Something outside the lake that a transaction holds until it ends, such as a server's replication slot. A hold that
/// is destroyed before it has been told of a commit takes back what it has done.
class OutsideHold {
 public:
  virtual ~OutsideHold() = default;

  /// Is called once the commit that led to `head` is durable. If it throws, the commit still stands.
  virtual void confirm(const Snapshot& head) = 0;
};

/// Only one thread may use a session at a time.
class Session {
 public:
  /// Begins a transaction on `snapshot`, or on the latest if that is null.
  explicit Session(DatabasePtr database, SnapshotPtr snapshot = nullptr);
  /// Makes a session for this thread to do a part of another's work. It starts from a copy of that one's `writes`,
  /// stages its own in the same place, and is cancelled with it. It never commits, and the owner must rest while it
  /// lives.
  Session(Session& owner, const Writes& writes);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Database& database() { return *database_; }
  const DatabasePtr& shared_database() const { return database_; }
  Workspace& workspace() { return attempt_->workspace; }
  const Snapshot& snapshot() const { return attempt_->transaction.snapshot(); }
  /// The snapshot on which the transaction began.
  const SnapshotPtr& base() const { return attempt_->transaction.base(); }
  const PendingCommit& transaction() const { return attempt_->transaction; }
  /// Throws InvalidInputError if the lake is read-only.
  PendingCommit& writable_transaction();
  /// Notes that the caller has seen rows of that table, so that any change to it is a conflict.
  void observe(const std::string& name) { attempt_->transaction.observe(name); }

  /// A connection that sees the lake and nothing else, so that what it computes does not depend on who asks.
  Connection& connection() { return connection_; }
  /// A connection that also sees the TEMP objects and settings of the user's earlier SQL.
  Connection& user_connection();

  void note_refreshed(const std::string& view) { attempt_->transaction.note_refreshed(view); }

  /// Commits, and goes on with a new transaction on the resulting snapshot. It knows nothing of views and sinks, so
  /// whatever changes a row goes through commands/commit.h. Without `contention`, this is the commit's only attempt.
  void publish(const std::string& operation, const std::optional<std::string>& message = {},
               Contention* contention = nullptr);
  /// Discards the transaction, and begins a new one on the latest snapshot.
  void roll_back();
  /// Rolls back so that the same work can be done again, which must also find the user's settings as they were.
  void roll_back_for_replay();
  /// Rolls back after a conflict, but keeps the refreshes of views and the pulls of sources that are still good.
  void roll_back_conflicts();

  /// Runs `work`. Its errors become LakeletErrors, and a file lost to garbage collection meanwhile a ConflictError.
  template <class Work>
  auto with_gc_conflicts(Work work) {
    try {
      return with_lakelet_errors(work);
    } catch (const CorruptDataError&) {
      throw_if_collected(database_->log(), transaction().lake_version());
      throw;
    }
  }
  /// Call it before each statement of a transaction, so that time and memory do not grow with the earlier ones.
  void start_statement();
  /// Starts the commit's compaction beside whatever comes next. The same call must then `wait_for_compaction`.
  void start_compaction() { attempt_->transaction.start_compaction(); }
  void wait_for_compaction() { attempt_->transaction.wait_for_compaction(); }
  /// Runs `work`, and undoes whatever that did to the transaction if it throws.
  void with_savepoint(const std::function<void()>& work);
  /// Throws if that has also undone earlier changes to TEMP objects, for which DuckDB has no savepoints.
  void check_temporary_writes_kept() const;

  /// Runs the tasks of sharded views in other processes. If it is empty, they run on the lake's own threads.
  RunTasks run_tasks;
  /// The transaction's holds, each under the address of what it holds. They outlast a replay, but not `roll_back`.
  std::map<std::string, std::unique_ptr<OutsideHold>> outside_holds;

 private:
  struct Attempt {
    Attempt(Session& session, std::shared_ptr<Staging> place, SnapshotPtr snapshot, Version lake_version);

    std::shared_ptr<Staging> staging;
    Workspace workspace;
    PendingCommit transaction;
  };

  void begin(SnapshotPtr snapshot);
  void roll_back_connections();

  DatabasePtr database_;
  Cancellation cancellation_;
  Connection connection_;
  std::optional<Connection> user_connection_;
  std::optional<Attempt> attempt_;
  bool has_lost_temporary_writes_ = false;
  /// The settings of the user's connection when the transaction first had it.
  Database::UserSettings first_settings_;
};

}  // namespace lakelet
