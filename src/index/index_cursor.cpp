#include "index/index_cursor.h"

#include "columnar/weights.h"

namespace lakelet {

IndexCursor::IndexCursor(SortResources& resources, Extents& extents, const Index& index, MergeRule rule) : rule_(rule) {
  cursors_.reserve(index.size());
  for (const RunPtr& run : index) {
    if (run) cursors_.emplace_back(run, extents, resources.cache, resources.cancellation);
  }
}

void IndexCursor::start(ByteView first, ByteView last, std::optional<ProbeKind> probe) {
  const Checksum hash = probe ? KeyFilter::hash_of(first, *probe) : 0;
  // No cursor has passed a key beyond the previous range.
  const bool onward = compare_bytes(first.substr(0, last_.size()), last_.view()) > 0;
  last_.assign(last);
  current_.clear();
  waiting_.clear();
  for (RunCursor& cursor : cursors_) {
    if (!onward) cursor.forget_position();
    if (probe && !cursor.may_hold(first, *probe, hash)) continue;
    cursor.advance_to(first);
    enqueue(&cursor);
  }
  merge_next_key();
}

void IndexCursor::advance_to(ByteView key) {
  if (!valid() || compare_bytes(entry_.key, key) >= 0) return;
  while (!waiting_.empty() && compare_bytes(waiting_.back()->entry().key, key) < 0) {
    current_.push_back(waiting_.back());
    waiting_.pop_back();
  }
  for (RunCursor* cursor : current_) {
    cursor->advance_to(key);
    enqueue(cursor);
  }
  current_.clear();
  merge_next_key();
}

void IndexCursor::enqueue(RunCursor* cursor) {
  if (!in_range(*cursor)) return;
  const auto comes_later = [](const RunCursor* a, const RunCursor* b) {
    const int order = compare_bytes(a->entry().key, b->entry().key);
    return order != 0 ? order > 0 : a < b;
  };
  // One large run usually supplies most entries, so the back is tried first.
  if (waiting_.empty() || comes_later(waiting_.back(), cursor)) {
    waiting_.push_back(cursor);
  } else {
    waiting_.insert(std::upper_bound(waiting_.begin(), waiting_.end() - 1, cursor, comes_later), cursor);
  }
}

void IndexCursor::step_current() {
  for (RunCursor* cursor : current_) {
    cursor->next();
    enqueue(cursor);
  }
  current_.clear();
}

void IndexCursor::merge_next_key() {
  while (!waiting_.empty()) {
    entry_ = waiting_.back()->entry();
    do {
      if (rule_ == MergeRule::sum && !current_.empty()) {
        entry_.weight = add_weights(entry_.weight, waiting_.back()->entry().weight);
      }
      current_.push_back(waiting_.back());
      waiting_.pop_back();
    } while (!waiting_.empty() && compare_bytes(waiting_.back()->entry().key, entry_.key) == 0);
    entries_read_ += current_.size();
    if (entry_.weight != 0 || show_tombstones_) return;
    step_current();
  }
}

}  // namespace lakelet
