// Sorts entries and merges those with one key. What outgrows a buffer is sorted and spilled on another thread.
#pragma once

#include "index/index_cursor.h"
#include "index/run_writer.h"
#include "index/sort_buffer.h"
#include "store/spill_file.h"

namespace lakelet {

class Sorter {
 public:
  /// For one of several threads that add entries at once.
  class Lane {
   public:
    explicit Lane(Sorter& sorter) : sorter_(sorter), buffer_(sorter.workspace_, sorter.rule_) {}

    void add(const Entry& entry) {
      while (!buffer_.try_add(entry)) flush();
    }
    /// Call it after the last entry.
    void flush() { sorter_.spill(buffer_); }

   private:
    Sorter& sorter_;
    SortBuffer buffer_;
  };

  /// Under MergeRule::latest, each key may be added once, and tombstones are kept.
  Sorter(Workspace& workspace, MergeRule rule);

  void add(const Entry& entry) {
    while (!buffer_->try_add(entry)) make_room();
  }

  /// Gives each merged entry to `visit`, in order, and leaves the sorter empty.
  template <class Visit>
  void drain(Visit&& visit) {
    const Index runs = take_spilled();
    if (runs.empty()) {
      buffer_->drain(visit);
      return;
    }
    for (IndexCursor cursor = read(runs, {}); cursor.valid(); cursor.next()) visit(cursor.entry());
    file_.emplace();
  }

  /// Drains into a new run in the lake. Null if nothing is left. `probed_values` is as in Segment.
  RunPtr write_run(KeyEnding ending = KeyEnding::plain, unsigned probed_values = 0);

 private:
  void make_room();
  /// Thread-safe.
  void spill(SortBuffer& buffer);
  /// Empty if all entries are still in the buffer; otherwise none is.
  Index take_spilled();
  IndexCursor read(const Index& runs, ByteView first);

  Workspace& workspace_;
  MergeRule rule_;
  std::unique_ptr<SortBuffer> buffer_;
  std::unique_ptr<SortBuffer> spilling_buffer_;
  std::optional<SpillFile> file_{std::in_place};

  std::mutex mutex_;
  /// By how often they have been merged.
  std::vector<Index> spilled_;
  /// Keys that are evenly spread over the spilled entries.
  std::vector<Bytes> samples_;
  Job spilling_;
};

}  // namespace lakelet
