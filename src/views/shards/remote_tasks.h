// Runs a sharded view's tasks in other processes. Each opens the lake at the version on which the refresh began, takes
// up what that has written so far, and writes under its lease. Only metadata goes there and back.
#pragma once

#include "catalog/parcels.h"
#include "views/shards/shard_task.h"

namespace lakelet {

/// The driver's side. The objects it has lent or been given are deleted with it, unless the transaction uses them.
class RemoteTasks {
 public:
  explicit RemoteTasks(Session& session) : session_(session), parcels_(session.workspace().staging) {}

  /// Runs the tasks with those numbers through the session's `run_tasks`, and returns their outcomes in order.
  std::vector<TaskOutcome> run(const ShardedWork& work, const std::string& title,
                               const std::vector<std::size_t>& numbers);

 private:
  Session& session_;
  Parcels parcels_;
};

/// The executor's side: runs one task and returns its reply. `work` is that of a TaskSet.
std::string run_remote_task(const DatabasePtr& database, const std::string& work, std::size_t number);

}  // namespace lakelet
