// The one way to commit. It catches up the views that have read part of the transaction, publishes it, replays it after
// a conflict, tells the servers whose logs it has read, and then writes the sinks of every view that was refreshed.
#pragma once

#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

/// A conflict that replaying the transaction would not mend.
class UnretryableConflict final : public ConflictError {
 public:
  using ConflictError::ConflictError;
  explicit UnretryableConflict(const ConflictError& cause) : ConflictError(cause) {}
};

/// What a commit does after a conflict.
enum class Replay : std::uint8_t {
  /// It throws, because its work cannot be done twice, as when that reads a stream.
  never,
  /// It does the work again on the latest snapshot.
  all,
  /// Like `all`, for work that only refreshes. The views and sources that the conflict did not touch stay refreshed.
  only_conflicting,
};

struct CommitRequest {
  /// The commit's name in the history, such as "append".
  std::string operation;
  /// Writes into the session's transaction. It may be empty if the caller has already written.
  std::function<void()> work{};
  Replay replay = Replay::all;
  std::optional<std::string> message{};
  /// Receives the new version and what the sinks did. It may be null.
  Report* report = nullptr;
  /// A sink that fails holds back no other. This says whether the first such error of a refresh is thrown afterwards.
  bool throws_for_sinks = true;
  /// Whether automatic upkeep follows, if it is due, even when no view was refreshed.
  bool does_upkeep = false;
  /// A rollback brings views and checks back as they were, so it neither runs the checks nor binds the views.
  bool is_rollback = false;
  /// The views that a later commit of the same run is to define anew, so that this one need not keep them binding. The
  /// work may fill it. It may be null.
  const NameSet* awaited_edits = nullptr;
};

/// Does the request's work and commits it. The session goes on with a new transaction on the resulting snapshot.
void commit(Session& session, const CommitRequest& request);

/// The commonest request: does the work and commits it, again after each conflict.
inline void transact(Session& session, const std::string& operation, const std::function<void()>& work) {
  commit(session, {operation, work});
}

}  // namespace lakelet
