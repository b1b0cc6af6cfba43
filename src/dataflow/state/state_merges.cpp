#include "dataflow/state/state_merges.h"

#include "index/merging.h"

namespace lakelet {

void StateMerges::add_run(std::size_t number, MergeRule rule, RunPtr run) {
  if (!run) return;
  if (entries_to_merge(workspace_.tuning, state_[number]) < workspace_.tuning.parallel_entries) {
    lakelet::add_run(workspace_, state_[number], rule, std::move(run));
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    merges_.push_back({number, rule, state_[number], std::move(run)});
  }
  try_start_helper();
}

void StateMerges::try_start_helper() {
  {
    const std::scoped_lock lock(mutex_);
    if (taken_ == merges_.size() || std::exchange(has_helper_, true)) return;
  }
  if (!job_.try_start([this] { take_merges(true); })) has_helper_ = false;
}

void StateMerges::take_merges(bool is_helper) {
  std::unique_lock lock(mutex_);
  while (taken_ < merges_.size()) {
    Merge& merge = merges_[taken_++];
    lock.unlock();
    lakelet::add_run(workspace_, merge.index, merge.rule, merge.run);
    lock.lock();
  }
  if (is_helper) has_helper_ = false;
}

void StateMerges::finish() {
  try_start_helper();
  take_merges(false);
  job_.wait();
  for (Merge& merge : merges_) state_[merge.number] = std::move(merge.index);
}

}  // namespace lakelet
