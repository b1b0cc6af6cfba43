// Adds a refresh's new runs to the state. The merging that makes room for them goes on beside the operators.
#pragma once

#include <deque>
#include <mutex>

#include "columnar/workspace.h"
#include "index/run.h"

namespace lakelet {

class StateMerges {
 public:
  StateMerges(Workspace& workspace, std::vector<Index>& state)
      : workspace_(workspace), state_(state), job_(workspace.threads, workspace.cancellation) {}

  /// Adds a run to the index with that number, which may not show it until `finish`. Call it at most once for each.
  void add_run(std::size_t number, MergeRule rule, RunPtr run);
  void finish();

 private:
  struct Merge {
    std::size_t number;
    MergeRule rule;
    Index index;
    RunPtr run;
  };

  void try_start_helper();
  void take_merges(bool is_helper);

  Workspace& workspace_;
  std::vector<Index>& state_;
  std::mutex mutex_;
  std::deque<Merge> merges_;
  std::size_t taken_ = 0;
  bool has_helper_ = false;
  Job job_;
};

}  // namespace lakelet
