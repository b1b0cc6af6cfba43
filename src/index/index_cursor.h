// Reads an index: the entries of all its runs, merged by its rule.
#pragma once

#include "columnar/workspace.h"
#include "index/run_cursor.h"

namespace lakelet {

class IndexCursor {
 public:
  IndexCursor(Workspace& workspace, const Index& index, MergeRule rule)
      : IndexCursor(workspace, *workspace.runs, index, rule) {}
  /// For runs that are not in the lake.
  IndexCursor(Workspace& workspace, Extents& extents, const Index& index, MergeRule rule);

  /// For a merge that leaves older runs beneath its output.
  void show_tombstones() { show_tombstones_ = rule_ == MergeRule::latest; }

  /// Visits the keys from `first` up to and including those that start with `last`; an empty `last` has no end.
  /// Ranges that ascend from call to call are the fast case: each run's cursor only moves on.
  void scan(ByteView first, ByteView last);
  void scan_prefix(ByteView prefix) { scan(prefix, prefix); }
  void scan_all() { scan({}, {}); }
  /// Moves forward within the range to the first key not below `key`.
  void advance_to(ByteView key);
  void next();

  bool valid() const { return !current_.empty(); }
  /// Good until the cursor moves.
  const Entry& entry() const { return entry_; }

  /// How many stored entries have been visited, whether or not they cancelled.
  std::uint64_t entries_read() const { return entries_read_; }

 private:
  bool in_range(const RunCursor& cursor) const {
    return cursor.valid() && compare_bytes(cursor.entry().key.substr(0, last_.size()), last_.view()) <= 0;
  }
  void enqueue(RunCursor* cursor);
  void step_current();
  void settle();

  /// Oldest first.
  std::vector<RunCursor> cursors_;
  MergeRule rule_;
  bool show_tombstones_ = false;
  bool positioned_ = false;
  ByteBuffer last_;

  /// The cursors at the current key, newest first.
  std::vector<RunCursor*> current_;
  /// The others that are in range, with the next to come at the back.
  std::vector<RunCursor*> waiting_;
  Entry entry_;
  std::uint64_t entries_read_ = 0;
};

}  // namespace lakelet
