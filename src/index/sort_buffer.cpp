#include "index/sort_buffer.h"

#include <array>

namespace lakelet {
namespace {

constexpr std::size_t window_bytes = 8;

/// The key's bytes from `depth` on, padded with zeros. Pages have spare bytes, so the load is safe.
std::uint64_t window_at(ByteView key, std::size_t depth) {
  if (key.size() <= depth) return 0;
  const std::uint64_t bytes = load_big_endian(key.data() + depth);
  const std::size_t count = key.size() - depth;
  return count >= window_bytes ? bytes : bytes & ~(UINT64_MAX >> (8 * count));
}

/// In place, on the highest eight bits in which the windows differ, then within each bucket.
template <class Item>
void sort_by_window(Item* begin, Item* end) {
  const auto by_window = [](const Item& a, const Item& b) { return a.window < b.window; };
  if (std::is_sorted(begin, end, by_window)) return;
  if (end - begin < 96) {
    std::sort(begin, end, by_window);
    return;
  }
  std::uint64_t differing = 0;
  for (const Item* item = begin; item != end; ++item) differing |= item->window ^ begin->window;
  const int shift = std::max(static_cast<int>(std::bit_width(differing)), 8) - 8;
  const auto bucket_of = [shift](const Item& item) { return (item.window >> shift) & 0xFF; };

  std::array<std::size_t, 256> counts{};
  for (const Item* item = begin; item != end; ++item) ++counts[bucket_of(*item)];
  std::array<Item*, 256> next{};
  std::array<Item*, 257> starts{begin};
  for (std::size_t bucket = 0; bucket < 256; ++bucket) {
    next[bucket] = starts[bucket];
    starts[bucket + 1] = starts[bucket] + counts[bucket];
  }
  // Each swap puts one item in its place. Sweeping, not following cycles, lets the swaps' cache misses overlap.
  for (bool unfinished = true; unfinished;) {
    unfinished = false;
    for (std::size_t bucket = 0; bucket < 256; ++bucket) {
      for (Item* item = next[bucket]; item < starts[bucket + 1]; ++item) std::swap(*item, *next[bucket_of(*item)]++);
      unfinished = unfinished || next[bucket] != starts[bucket + 1];
    }
  }
  for (std::size_t bucket = 0; bucket < 256; ++bucket) {
    if (counts[bucket] > 1) sort_by_window(starts[bucket], starts[bucket + 1]);
  }
}

}  // namespace

bool SortBuffer::start_page(std::size_t entry_bytes) {
  if (!items_.empty() && (is_full() || !reservation_.covers(used_bytes()))) return false;
  const std::size_t usual_bytes = std::clamp<std::size_t>(held_bytes_, 4 << 10, 256 << 10);
  page_bytes_ = std::max(entry_bytes, std::min(usual_bytes, resources_.tuning.sort_bytes));
  pages_.emplace_back().room(page_bytes_);
  held_bytes_ += page_bytes_;
  return true;
}

void SortBuffer::sort() {
  next_item_ = 0;
  for (Item& item : items_) item.window = window_at(read_key(item.entry), 0);
  sort_from(0, items_.data(), items_.data() + items_.size());
}

// The keys agree in their first `depth` bytes, and each item's window holds the next eight.
void SortBuffer::sort_from(std::size_t depth, Item* begin, Item* end) {
  constexpr std::size_t deepest = 32 * window_bytes;
  if (end - begin > 4096) resources_.cancellation.check();
  sort_by_window(begin, end);
  for (Item* tie_end = begin; begin != end; begin = tie_end) {
    while (tie_end != end && tie_end->window == begin->window) ++tie_end;
    if (tie_end - begin == 1) continue;
    bool longer = false;
    if (tie_end - begin > 8 && depth < deepest) {
      for (Item* item = begin; item != tie_end; ++item) {
        const ByteView key = read_key(item->entry);
        longer = longer || key.size() > depth + window_bytes;
        item->window = window_at(key, depth + window_bytes);
      }
      if (longer) {
        sort_from(depth + window_bytes, begin, tie_end);
        continue;
      }
    }
    const auto by_key = [](const Item& a, const Item& b) {
      return compare_bytes(read_key(a.entry), read_key(b.entry)) < 0;
    };
    if (!std::is_sorted(begin, tie_end, by_key)) std::sort(begin, tie_end, by_key);
  }
}

void SortBuffer::clear() {
  pages_.clear();
  items_ = std::vector<Item>();
  held_bytes_ = 0;
  reservation_.release();
}

}  // namespace lakelet
