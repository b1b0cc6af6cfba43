#include "dataflow/state/sweeper.h"

#include "columnar/row_encoder.h"
#include "dataflow/state/keyed_input.h"

namespace lakelet {
namespace {

using Samples = std::vector<SweepProgress::Sample>;

constexpr std::size_t most_samples = 24;

/// Evenly spaced entries, and the least, so that a run with any retired entry has such a sample.
void add_samples(Workspace& workspace, const RunPtr& run, std::size_t column, Samples& samples) {
  const std::uint64_t stride = 1 + run->entries() / (8 * most_samples);
  std::optional<Bytes> least;
  std::uint64_t passed = 0;
  IndexCursor entries(workspace, {run}, MergeRule::latest);
  entries.show_tombstones();
  for (entries.scan_all(); entries.valid(); entries.next()) {
    const ByteView value = value_in(entries.entry().key, column);
    if (static_cast<std::uint8_t>(value[0]) == value_tag::null) continue;
    if (!least || compare_bytes(value, *least) < 0) least = value;
    if (++passed % stride == 0) samples.push_back({Bytes(value), stride});
  }
  if (least && stride > 1) samples.push_back({*least, 1});
}

/// Joins equal values, and then the lightest neighbours under the later one's value.
void condense(Samples& samples) {
  std::ranges::sort(samples, {}, &SweepProgress::Sample::value);
  const auto loss = [&](std::size_t i) {
    return samples[i].value == samples[i + 1].value ? 0 : samples[i].entries + samples[i + 1].entries;
  };
  while (samples.size() > 1) {
    std::size_t best = 0;
    for (std::size_t i = 1; i + 1 < samples.size(); ++i) {
      if (loss(i) < loss(best)) best = i;
    }
    if (samples.size() <= most_samples && loss(best) != 0) return;
    samples[best + 1].entries += samples[best].entries;
    samples.erase(samples.begin() + static_cast<std::ptrdiff_t>(best));
  }
}

}  // namespace

Bytes encode_watermark(const duckdb::Value& watermark) {
  Vector column(watermark);
  ByteBuffer bytes;
  ValueEncoder(column, 1, Equality::sql).encode(0, bytes);
  return Bytes(bytes.view());
}

bool is_below(ByteView value, ByteView watermark) {
  // The text of the year 10000 sorts before that of 2024, but is longer.
  const bool is_text = static_cast<std::uint8_t>(watermark[0]) == value_tag::string;
  return compare_bytes(value, watermark) < 0 && (!is_text || value.size() == watermark.size());
}

void Sweeper::take_step(std::size_t number, Index& index, std::uint64_t added_bytes) {
  const RetiredEntries& retired = retirement_.indexes.at(number);
  // Not the newest watermark: runs that the sweep does not cover can have entries between the two.
  const Bytes& watermark = progress_[number].watermark;
  index = merge_some(workspace_, std::move(index), retired.rule, added_bytes, [&](ByteView key) {
    return !watermark.empty() && is_below(value_in(key, retired.column), watermark);
  });
}

void Sweeper::add_run(std::size_t number, Index& index, RunPtr run) {
  if (!run) return;
  take_step(number, index, run->size_bytes());
  add_samples(workspace_, run, retirement_.indexes.at(number).column, progress_[number].samples);
  index.push_back(run);
  added_[number] = std::move(run);
}

void Sweeper::sweep(std::vector<Index>& state, bool may_start) {
  for (const auto& [number, retired] : retirement_.indexes) {
    Index& index = state[number];
    SweepProgress& progress = progress_[number];
    const RunPtr added = added_[number];
    const Bytes watermark = encode_watermark(retired.watermark);
    const auto is_retired = [&](const SweepProgress::Sample& sample) { return is_below(sample.value, watermark); };
    std::uint64_t entries = 0;
    std::uint64_t retired_entries = 0;
    for (const RunPtr& run : index) entries += run->entries();
    for (const SweepProgress::Sample& sample : progress.samples)
      retired_entries += is_retired(sample) ? sample.entries : 0;

    const bool is_due = retired_entries != 0 && 4 * (retired_entries + (added ? added->entries() : 0)) >= entries;
    if (!index.empty() && index.front()->merging != 0) {
      if (!added) take_step(number, index, 0);
    } else if (is_due && may_start) {
      progress.watermark = watermark;
      std::erase_if(progress.samples, is_retired);
      index = start_sweep(index);
      take_step(number, index, added ? added->size_bytes() : 0);
    }
    condense(progress.samples);
  }
}

}  // namespace lakelet
