// Entries in memory, to be sorted.
#pragma once

#include "columnar/weights.h"
#include "columnar/workspace.h"
#include "index/block.h"

namespace lakelet {

class SortBuffer {
 public:
  SortBuffer(Workspace& workspace, MergeRule rule)
      : workspace_(workspace), rule_(rule), reservation_(workspace.memory, workspace.tuning.buffer_bytes) {}

  /// False if it should be drained first. An empty one takes anything.
  bool try_add(const Entry& entry) {
    constexpr std::size_t most_header_bytes = 40;
    const std::size_t entry_bytes = entry.key.size() + entry.value.size() + most_header_bytes;
    if ((pages_.empty() || pages_.back().size() + entry_bytes > page_bytes_) && !start_page(entry_bytes)) return false;
    ByteBuffer& page = pages_.back();
    items_.push_back({0, page.data() + page.size()});
    write_entry(entry, page);
    return true;
  }

  std::size_t size() const { return items_.size(); }
  /// Whether it has all that one sort should take on, however much memory there is.
  bool is_full() const { return used_bytes() > workspace_.tuning.sort_bytes; }

  /// Gives each merged entry to `visit`, in order, and leaves the buffer empty.
  template <class Visit>
  void drain(Visit&& visit) {
    constexpr std::size_t prefetch_distance = 16;
    sort();
    for (std::size_t i = 0; i < items_.size();) {
      if (i + prefetch_distance < items_.size()) __builtin_prefetch(items_[i + prefetch_distance].entry);
      Entry entry = read_entry(items_[i].entry);
      for (++i; i < items_.size() && compare_bytes(read_key(items_[i].entry), entry.key) == 0; ++i) {
        entry.weight = add_weights(entry.weight, read_entry(items_[i].entry).weight);
      }
      if (entry.weight != 0 || rule_ == MergeRule::latest) visit(entry);
      if (i % 4096 == 0) workspace_.cancellation.check();
    }
    clear();
  }

 private:
  struct Item {
    /// Eight bytes of the key, so that most comparisons touch no other memory.
    std::uint64_t window;
    const char* entry;
  };

  /// The list of items holds up to twice their number as it grows.
  std::size_t used_bytes() const { return held_bytes_ + 2 * items_.size() * sizeof(Item); }
  bool start_page(std::size_t entry_bytes);
  void sort();
  void sort_from(std::size_t depth, Item* begin, Item* end);
  void clear();

  Workspace& workspace_;
  MergeRule rule_;
  MemoryReservation reservation_;

  /// Each has its full size from the start, so that entries never move.
  std::vector<ByteBuffer> pages_;
  std::size_t page_bytes_ = 0;
  std::size_t held_bytes_ = 0;
  std::vector<Item> items_;
};

}  // namespace lakelet
