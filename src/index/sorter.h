// Sorts entries and merges those with one key. What outgrows a buffer is sorted and spilled on another thread.
#pragma once

#include "index/index_cursor.h"
#include "index/run_writer.h"
#include "index/sort_buffer.h"
#include "store/spill_file.h"

namespace lakelet {

class Sorter {
 public:
  /// A buffer through which one of several threads adds entries to the sorter.
  class Lane {
   public:
    explicit Lane(Sorter& sorter) : sorter_(sorter), buffer_(sorter.resources_, sorter.rule_) {}

    void add(const Entry& entry) {
      while (!buffer_.try_add(entry)) flush();
    }
    /// Hands the buffered entries to the sorter. Call it after the last entry.
    void flush() { sorter_.spill(buffer_); }

   private:
    Sorter& sorter_;
    SortBuffer buffer_;
  };

  /// Pulls the merged entries one at a time, for a caller that walks two sorts side by side.
  class Reader {
   public:
    explicit Reader(Sorter& sorter);

    /// The next entry, which is good until the next call. Null at the end.
    const Entry* next() {
      if (!spilled_) return buffer_.next(entry_) ? &entry_ : nullptr;
      if (std::exchange(has_started_, true)) spilled_->next();
      return spilled_->valid() ? &spilled_->entry() : nullptr;
    }

   private:
    SortBuffer& buffer_;
    Entry entry_;
    std::optional<IndexCursor> spilled_;
    bool has_started_ = false;
  };

  /// Under MergeRule::latest, each key may be added once, and tombstones are kept.
  Sorter(SortResources& resources, MergeRule rule);

  void add(const Entry& entry) {
    while (!buffer_->try_add(entry)) make_room();
  }
  /// Adds an entry that has no value.
  void add(ByteView key, Weight weight) { add({key, {}, weight}); }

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

  /// Drains into a new run, in the `runs` of its resources. Null if no entry is left. The rest is as for RunWriter.
  RunPtr write_run(KeyEnding ending = KeyEnding::plain, unsigned probed_values = 0, bool filters_prefixes = false);

 private:
  void make_room();
  /// Sorts a buffer into a temporary run. Thread-safe.
  void spill(SortBuffer& buffer);
  /// Returns no runs if nothing has spilled. Otherwise it spills the rest too, and returns all the runs.
  Index take_spilled();
  IndexCursor read(const Index& runs, ByteView first);

  SortResources& resources_;
  MergeRule rule_;
  std::unique_ptr<SortBuffer> buffer_;
  std::unique_ptr<SortBuffer> spilling_buffer_;
  std::optional<SpillFile> file_{std::in_place};

  std::mutex mutex_;
  /// The spilled runs, grouped by how often they have been merged.
  std::vector<Index> spilled_;
  /// Keys that are evenly spread over the spilled entries.
  std::vector<Bytes> samples_;
  Job spilling_;
};

}  // namespace lakelet
