// Sorts entries and merges those with one key, spilling to a temporary file when the memory budget says so.
#pragma once

#include "columnar/weights.h"
#include "index/index_cursor.h"
#include "index/run_writer.h"
#include "store/spill_file.h"

namespace lakelet {

class Sorter {
 public:
  /// Under MergeRule::latest, each key may be added once, and tombstones are kept.
  Sorter(Workspace& workspace, MergeRule rule);

  void add(const Entry& entry);

  /// Gives each merged entry to `visit`, in order, and leaves the sorter empty.
  template <class Visit>
  void drain(Visit&& visit) {
    if (spilled_.empty()) {
      drain_memory(visit);
      return;
    }
    spill();
    for (IndexCursor cursor = read_spilled(0); cursor.valid(); cursor.next()) visit(cursor.entry());
    spilled_.clear();
    spill_file_.reset();
  }

  /// Drains into a new run in the lake. Null if nothing is left.
  RunPtr write_run(KeyEnding ending = KeyEnding::plain);

 private:
  struct Item {
    /// Eight bytes of the key, so that most comparisons touch no other memory.
    std::uint64_t window;
    const char* entry;
  };

  template <class Visit>
  void drain_memory(Visit& visit) {
    constexpr std::size_t prefetch_distance = 16;
    sort_memory();
    for (std::size_t i = 0; i < items_.size();) {
      if (i + prefetch_distance < items_.size()) __builtin_prefetch(items_[i + prefetch_distance].entry);
      Entry entry = read_entry(items_[i].entry);
      for (++i; i < items_.size() && compare_bytes(read_key(items_[i].entry), entry.key) == 0; ++i) {
        entry.weight = add_weights(entry.weight, read_entry(items_[i].entry).weight);
      }
      if (entry.weight != 0 || rule_ == MergeRule::latest) visit(entry);
      if (i % 4096 == 0) workspace_.cancellation.check();
    }
    clear_memory();
  }

  void start_page(std::size_t entry_bytes);
  void sort_memory();
  void sort_from(std::size_t depth, Item* begin, Item* end);
  void clear_memory();
  void spill();
  IndexCursor read_spilled(std::size_t first);

  Workspace& workspace_;
  MergeRule rule_;
  MemoryReservation reservation_;

  /// Each has its full size from the start, so that entries never move.
  std::vector<ByteBuffer> pages_;
  std::size_t page_bytes_ = 0;
  std::size_t held_bytes_ = 0;
  std::vector<Item> items_;

  std::unique_ptr<SpillFile> spill_file_;
  Index spilled_;
  std::size_t spills_ = 0;
};

}  // namespace lakelet
