#include "index/sorter.h"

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

Sorter::Sorter(Workspace& workspace, MergeRule rule)
    : workspace_(workspace), rule_(rule), reservation_(workspace.memory, workspace.tuning.buffer_bytes) {}

void Sorter::add(const Entry& entry) {
  constexpr std::size_t most_header_bytes = 40;
  const std::size_t entry_bytes = entry.key.size() + entry.value.size() + most_header_bytes;
  if (pages_.empty() || pages_.back().size() + entry_bytes > page_bytes_) start_page(entry_bytes);
  ByteBuffer& page = pages_.back();
  const char* stored = page.data() + page.size();
  write_entry(entry, page);
  items_.push_back({window_at(read_key(stored), 0), stored});
}

void Sorter::start_page(std::size_t entry_bytes) {
  // The list of items holds up to twice their number as it grows.
  const std::size_t used_bytes = held_bytes_ + 2 * items_.size() * sizeof(Item);
  if (used_bytes > workspace_.tuning.sort_bytes || !reservation_.covers(used_bytes)) spill();
  const std::size_t usual_bytes = std::clamp<std::size_t>(held_bytes_, 4 << 10, 256 << 10);
  page_bytes_ = std::max(entry_bytes, std::min(usual_bytes, workspace_.tuning.sort_bytes));
  pages_.emplace_back().room(page_bytes_);
  held_bytes_ += page_bytes_;
}

void Sorter::sort_memory() { sort_from(0, items_.data(), items_.data() + items_.size()); }

// The keys agree in their first `depth` bytes, and each item's window holds the next eight.
void Sorter::sort_from(std::size_t depth, Item* begin, Item* end) {
  constexpr std::size_t deepest = 32 * window_bytes;
  if (end - begin > 4096) workspace_.cancellation.check();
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

void Sorter::clear_memory() {
  pages_.clear();
  items_ = std::vector<Item>();
  held_bytes_ = 0;
  reservation_.release();
}

void Sorter::spill() {
  constexpr std::size_t most_merged = 64;
  if (items_.empty()) return;
  if (!spill_file_) spill_file_ = std::make_unique<SpillFile>();
  RunWriter writer(*spill_file_, workspace_.tuning, KeyEnding::plain);
  const auto write = [&](const Entry& entry) { writer.add(entry); };
  drain_memory(write);
  spilled_.push_back(writer.finish());

  // Merging like the digits of a counter bounds both the open cursors and how often an entry is rewritten.
  for (std::size_t count = ++spills_; count % most_merged == 0 && spilled_.size() >= most_merged;
       count /= most_merged) {
    const std::size_t first = spilled_.size() - most_merged;
    RunWriter merged(*spill_file_, workspace_.tuning, KeyEnding::plain);
    for (IndexCursor cursor = read_spilled(first); cursor.valid(); cursor.next()) merged.add(cursor.entry());
    spilled_.resize(first);
    spilled_.push_back(merged.finish());
  }
}

IndexCursor Sorter::read_spilled(std::size_t first) {
  const Index runs(spilled_.begin() + static_cast<std::ptrdiff_t>(first), spilled_.end());
  IndexCursor cursor(workspace_, *spill_file_, runs, rule_);
  cursor.show_tombstones();
  cursor.scan_all();
  return cursor;
}

RunPtr Sorter::write_run(KeyEnding ending) {
  RunWriter writer(*workspace_.runs, workspace_.tuning, ending);
  drain([&](const Entry& entry) { writer.add(entry); });
  return writer.finish();
}

}  // namespace lakelet
