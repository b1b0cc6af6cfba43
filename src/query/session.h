// One call's work on a lake: a transaction, and the DuckDB connections through which SQL sees it.
#pragma once

#include <optional>

#include "catalog/pending_commit.h"
#include "query/connection.h"
#include "query/database.h"

namespace lakelet {

/// For one thread at a time.
class Session {
 public:
  /// On the given snapshot; by default, the latest.
  explicit Session(DatabasePtr database, SnapshotPtr snapshot = nullptr);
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
  /// InvalidInputError if the lake is read-only.
  PendingCommit& writable_transaction();
  /// The caller has seen rows of that table, so any change to it is a conflict.
  void observe(const std::string& name) { attempt_->transaction.observe(name); }

  /// Sees the lake and nothing else, so that what it computes does not depend on who asks.
  Connection& connection() { return connection_; }
  /// Also sees the TEMP objects and settings of the user's earlier SQL.
  Connection& user_connection();

  void note_refreshed(const std::string& view) { attempt_->transaction.note_refreshed(view); }

  /// Commits, and goes on with a new transaction on the resulting snapshot. It knows nothing of views and sinks, so
  /// whatever changes a row goes through commands/commit.h. Without `contention`, this is the commit's only attempt.
  void publish(const std::string& operation, const std::optional<std::string>& message = {},
               Contention* contention = nullptr);
  /// Goes on with a new transaction on the latest snapshot.
  void roll_back();
  /// The same after a conflict, but it keeps the refreshes of views and the pulls of sources that are still good.
  void roll_back_conflicts();

  /// Runs `work`, so that whatever it throws is a LakeletError, and a file that garbage collection took from under it
  /// a ConflictError.
  template <class Work>
  auto with_gc_conflicts(Work work) {
    try {
      return with_lakelet_errors(work);
    } catch (const CorruptDataError&) {
      throw_if_collected(database_->log(), transaction().lake_version());
      throw;
    }
  }
  /// Comes before each statement of a transaction, so that its time and memory do not grow with those before it.
  void start_statement();
  /// Undoes whatever `work` did to the transaction if it throws.
  void all_or_nothing(const std::function<void()>& work);

  /// Where the sharded views that it refreshes do their work. If it is empty, on the lake's own threads.
  RunTasks run_tasks;

 private:
  struct Attempt {
    Attempt(Session& session, SnapshotPtr snapshot, Version lake_version);

    Staging staging;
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
};

}  // namespace lakelet
