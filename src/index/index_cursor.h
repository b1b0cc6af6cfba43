// Reads an index: the entries of all its runs, merged by its rule.
#pragma once

#include "columnar/workspace.h"
#include "index/run_cursor.h"

namespace lakelet {

class IndexCursor {
 public:
  IndexCursor(Workspace& workspace, const Index& index, MergeRule rule)
      : IndexCursor(workspace, *workspace.runs, index, rule) {}
  /// Reads the runs from `extents`, and not from where the workspace keeps them.
  IndexCursor(SortResources& resources, Extents& extents, const Index& index, MergeRule rule);

  /// Makes the cursor visit tombstones too, as a merge must if it leaves older runs beneath its output.
  void show_tombstones() { show_tombstones_ = rule_ == MergeRule::latest; }

  /// Visits the keys from `first` up to and including those that start with `last`; an empty `last` has no end.
  /// Ranges that ascend from call to call are the fast case: each run's cursor only moves on.
  void scan(ByteView first, ByteView last) { start(first, last, std::nullopt); }
  void scan_prefix(ByteView prefix) { scan(prefix, prefix); }
  /// Like `scan_prefix`, for a probe key (see Segment) or its first values, so that Bloom filters can rule out runs.
  void scan_key(ByteView key, ProbeKind kind = ProbeKind::key) { start(key, key, kind); }
  void scan_all() { scan({}, {}); }
  /// Moves forward within the range to the first key not below `key`.
  void advance_to(ByteView key);
  void next() {
    // One run usually supplies many entries in a row.
    if (current_.size() == 1) {
      RunCursor& cursor = *current_[0];
      cursor.next();
      if (in_range(cursor) && cursor.entry().weight != 0 &&
          (waiting_.empty() || compare_bytes(cursor.entry().key, waiting_.back()->entry().key) < 0)) {
        entry_ = cursor.entry();
        ++entries_read_;
        return;
      }
      enqueue(&cursor);
      current_.clear();
    }
    step_current();
    merge_next_key();
  }

  bool valid() const { return !current_.empty(); }
  /// The current entry, which is good until the cursor moves.
  const Entry& entry() const { return entry_; }

  /// How many stored entries have been visited, whether or not they cancelled.
  std::uint64_t entries_read() const { return entries_read_; }

 private:
  bool in_range(const RunCursor& cursor) const {
    return cursor.valid() &&
           (last_.empty() || compare_bytes(cursor.entry().key.substr(0, last_.size()), last_.view()) <= 0);
  }
  void start(ByteView first, ByteView last, std::optional<ProbeKind> probe);
  void enqueue(RunCursor* cursor);
  void step_current();
  void merge_next_key();

  /// One cursor for each run, oldest first.
  std::vector<RunCursor> cursors_;
  MergeRule rule_;
  bool show_tombstones_ = false;
  ByteBuffer last_;

  /// The cursors at the current key, newest first.
  std::vector<RunCursor*> current_;
  /// The other cursors that are in range, with the next to come at the back.
  std::vector<RunCursor*> waiting_;
  Entry entry_;
  std::uint64_t entries_read_ = 0;
};

/// Visits the entries of one run, which may be null.
template <class Visit>
void for_each_entry(Workspace& workspace, const RunPtr& run, Visit visit) {
  IndexCursor entries(workspace, {run}, MergeRule::sum);
  for (entries.scan_all(); entries.valid(); entries.next()) visit(entries.entry());
}

}  // namespace lakelet
