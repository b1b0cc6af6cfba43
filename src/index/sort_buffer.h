// Entries in memory, to be sorted.
#pragma once

#include "columnar/weights.h"
#include "columnar/workspace.h"
#include "index/block.h"

namespace lakelet {

class SortBuffer {
 public:
  SortBuffer(SortResources& resources, MergeRule rule)
      : resources_(resources), rule_(rule), reservation_(resources.memory, resources.tuning.buffer_bytes) {}

  /// Returns false, and adds nothing, if the buffer must be drained first. An empty buffer takes any entry.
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
  /// Whether it holds as much as is best sorted at once, however much memory is free.
  bool is_full() const { return used_bytes() > resources_.tuning.sort_bytes; }

  void sort();
  /// After `sort`, merges the next key's entries into `entry`. At the end it returns false and empties the buffer.
  [[gnu::always_inline]] bool next(Entry& entry) {
    constexpr std::size_t prefetch_distance = 16;
    for (std::size_t i = next_item_; i < items_.size();) {
      if (i + prefetch_distance < items_.size()) __builtin_prefetch(items_[i + prefetch_distance].entry);
      entry = read_entry(items_[i].entry);
      for (++i; i < items_.size() && compare_bytes(read_key(items_[i].entry), entry.key) == 0; ++i) {
        entry.weight = add_weights(entry.weight, read_entry(items_[i].entry).weight);
      }
      if (i % 4096 == 0) resources_.cancellation.check();
      next_item_ = i;
      if (entry.weight != 0 || rule_ == MergeRule::latest) return true;
    }
    clear();
    return false;
  }

  /// Gives each merged entry to `visit`, in order, and leaves the buffer empty.
  template <class Visit>
  void drain(Visit&& visit) {
    sort();
    for (Entry entry; next(entry);) visit(std::as_const(entry));
  }

 private:
  struct Item {
    /// Eight bytes of the key, so that most comparisons touch no other memory.
    std::uint64_t window;
    const char* entry;
  };

  /// Items count twice, since their vector may have up to twice the room that they need.
  std::size_t used_bytes() const { return held_bytes_ + 2 * items_.size() * sizeof(Item); }
  bool start_page(std::size_t entry_bytes);
  void sort_from(std::size_t depth, Item* begin, Item* end);
  void clear();

  SortResources& resources_;
  MergeRule rule_;
  MemoryReservation reservation_;

  /// Each page has its full size from the start, so that entries never move.
  std::vector<ByteBuffer> pages_;
  std::size_t page_bytes_ = 0;
  std::size_t held_bytes_ = 0;
  std::vector<Item> items_;
  std::size_t next_item_ = 0;
};

}  // namespace lakelet
