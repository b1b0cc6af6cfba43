// Runs a sharded view's tasks in other processes. Each opens the lake at the version on which the refresh began, takes
// up what that has written so far, and writes under its lease. Only metadata goes there and back.
#pragma once

#include "catalog/parcels.h"
#include "views/shards/shard_task.h"

namespace lakelet {

/// The side that publishes. Whatever it has lent or been given is deleted with it, unless the transaction has that.
class RemoteTasks {
 public:
  explicit RemoteTasks(Session& session) : session_(session), parcels_(session.workspace().staging) {}

  /// Through the session's `run_tasks`.
  std::vector<TaskOutcome> run(const ShardedWork& work, const std::string& title,
                               const std::vector<std::size_t>& numbers);

 private:
  Session& session_;
  Parcels parcels_;
};

/// The other side. `work` is that of a TaskSet.
std::string run_remote_task(const DatabasePtr& database, const std::string& work, std::size_t number);

}  // namespace lakelet
