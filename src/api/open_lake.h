// The state behind a Lake.
#pragma once

#include "base/concurrency/call_scope.h"
#include "lakelet/lake.h"
#include "query/attachments.h"
#include "query/results/rows.h"
#include "query/results/table_state.h"

namespace lakelet {

/// The database, as one call holds it. While this lives, the call can be cancelled while it waits for the store.
struct CalledDatabase : DatabasePtr {
  explicit CalledDatabase(const DatabasePtr& database)
      : DatabasePtr(database), scope(database->options().should_cancel) {}

  CallScope scope;
};

class Lake::State {
 public:
  State(std::string uri, DatabasePtr database)
      : uri_(std::move(uri)), branch_(database->options().branch), database_(std::move(database)) {}

  const std::string& uri() const { return uri_; }
  const std::string& branch() const { return branch_; }

  CalledDatabase database() {
    const std::scoped_lock lock(mutex_);
    if (!database_) throw InvalidInputError(fmt::format("the lake at {} is closed", uri_), "open it again");
    database_->check_process();
    return CalledDatabase(database_);
  }
  SnapshotPtr head() { return database()->log().head(); }

  /// Runs one call in a session of its own.
  template <class Work>
  auto call(Work work) {
    return with_lakelet_errors([&] {
      const CalledDatabase called = database();
      Session session(called);
      return work(session);
    });
  }

  void close() {
    DatabasePtr released;
    {
      const std::scoped_lock lock(mutex_);
      released.swap(database_);
    }
    if (!released || released->is_forked()) return;
    const CallScope scope(released->options().should_cancel);
    released->background().wait_until_idle();
    // A user's object may refer to the lake, which would then never be freed.
    released->attachments().sources.clear();
    released->attachments().sinks.clear();
  }

 private:
  std::string uri_;
  std::string branch_;
  std::mutex mutex_;
  DatabasePtr database_;
};

/// Returns the time that a cutoff stands for. An age is counted back from now.
Timestamp resolve_cutoff(const Cutoff& cutoff, const Environment& environment);

/// Returns the table as the session's last commit left it.
inline Table committed_table(Session& session, const std::string& name) {
  return make_table(session.shared_database(), session.base(), name);
}

}  // namespace lakelet
