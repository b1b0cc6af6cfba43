#include "index/sorter.h"

namespace lakelet {

Sorter::Sorter(SortResources& resources, MergeRule rule)
    : resources_(resources),
      rule_(rule),
      buffer_(std::make_unique<SortBuffer>(resources, rule)),
      spilling_(resources.threads, resources.cancellation) {}

Sorter::Reader::Reader(Sorter& sorter) : buffer_(*sorter.buffer_) {
  const Index runs = sorter.take_spilled();
  if (runs.empty()) {
    buffer_.sort();
  } else {
    spilled_.emplace(sorter.read(runs, {}));
  }
}

void Sorter::make_room() {
  spilling_.wait();
  const bool has_freed_memory = std::exchange(spilling_buffer_, nullptr) != nullptr;
  if (buffer_->is_full()) {
    spilling_buffer_ = std::exchange(buffer_, std::make_unique<SortBuffer>(resources_, rule_));
    spilling_.start([this] { spill(*spilling_buffer_); });
  } else if (!has_freed_memory) {
    spill(*buffer_);
  }
}

void Sorter::spill(SortBuffer& buffer) {
  constexpr std::size_t most_merged = 128;
  constexpr std::size_t samples_per_spill = 8;
  constexpr std::size_t most_sample_bytes = 256;
  const std::size_t stride = buffer.size() / samples_per_spill + 1;
  std::size_t until_sample = stride / 2;
  RunWriter writer(*file_, resources_.tuning, KeyEnding::plain);
  buffer.drain([&](const Entry& entry) {
    writer.add(entry);
    if (until_sample-- != 0) return;
    until_sample = stride;
    const std::scoped_lock lock(mutex_);
    if (entry.key.size() <= most_sample_bytes) samples_.emplace_back(entry.key);
  });

  // Merging like the digits of a counter bounds both the open cursors and how often an entry is rewritten.
  RunPtr run = writer.finish();
  for (std::size_t level = 0; run; ++level) {
    Index full;
    {
      const std::scoped_lock lock(mutex_);
      spilled_.resize(std::max(spilled_.size(), level + 1));
      spilled_[level].push_back(std::move(run));
      if (spilled_[level].size() < most_merged) return;
      full.swap(spilled_[level]);
    }
    RunWriter merged(*file_, resources_.tuning, KeyEnding::plain);
    for (IndexCursor cursor = read(full, {}); cursor.valid(); cursor.next()) merged.add(cursor.entry());
    run = merged.finish();
  }
}

Index Sorter::take_spilled() {
  // The last buffer need not wait for the one before it.
  if (spilling_buffer_) spill(*buffer_);
  spilling_.wait();
  spilling_buffer_.reset();
  if (!spilled_.empty()) spill(*buffer_);
  Index runs;
  for (const Index& level : std::exchange(spilled_, {})) runs.insert(runs.end(), level.begin(), level.end());
  return runs;
}

IndexCursor Sorter::read(const Index& runs, ByteView first) {
  IndexCursor cursor(resources_, *file_, runs, rule_);
  cursor.show_tombstones();
  cursor.scan(first, {});
  return cursor;
}

RunPtr Sorter::write_run(KeyEnding ending, unsigned probed_values, bool filters_prefixes) {
  const Index runs = take_spilled();
  std::vector<Bytes> samples = std::exchange(samples_, {});
  if (runs.empty()) {
    RunWriter writer(*resources_.runs, resources_.tuning, ending, probed_values, filters_prefixes);
    buffer_->drain([&](const Entry& entry) { writer.add(entry); });
    return writer.finish();
  }

  // Each thread merges one range of keys into segments of its own.
  std::ranges::sort(samples);
  std::vector<Bytes> floors(1);
  for (std::size_t share = 1; share < resources_.threads.count() && !samples.empty(); ++share) {
    floors.push_back(samples[samples.size() * share / resources_.threads.count()]);
  }
  std::vector<RunPtr> shares(floors.size());
  resources_.threads.for_each(floors.size(), resources_.cancellation, [&](std::size_t share) {
    const Bytes* end = share + 1 < floors.size() ? &floors[share + 1] : nullptr;
    RunWriter writer(*resources_.runs, resources_.tuning, ending, probed_values, filters_prefixes);
    for (IndexCursor cursor = read(runs, floors[share]);
         cursor.valid() && (end == nullptr || compare_bytes(cursor.entry().key, *end) < 0); cursor.next()) {
      writer.add(cursor.entry());
    }
    shares[share] = writer.finish();
  });
  file_.emplace();

  Run whole;
  for (std::size_t share = 0; share < shares.size(); ++share) {
    if (shares[share]) whole.append(*shares[share], floors[share]);
  }
  return whole.segments.empty() ? nullptr : std::make_shared<const Run>(std::move(whole));
}

}  // namespace lakelet
