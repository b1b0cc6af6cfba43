#include "index/merging.h"

#include "index/index_cursor.h"
#include "index/run_writer.h"

namespace lakelet {
namespace {

/// What is left of `run` from the key `floor` on.
RunPtr raise_floor(const Run& run, const Bytes& floor) {
  auto rest = std::make_shared<Run>(run);
  std::vector<Segment>& segments = rest->segments;
  while (segments.size() > 1 && segments[1].floor <= floor) segments.erase(segments.begin());
  segments.front().floor = std::max(segments.front().floor, floor);
  return rest;
}

/// Moves the lowest keys of the runs that feed `index[output]` into it.
void take_merge_step(Workspace& workspace, Index& index, std::size_t output, MergeRule rule, std::uint64_t added_bytes,
                     const KeyTest& is_dropped) {
  auto merged = std::make_shared<Run>(*index[output]);
  const auto first_input = index.begin() + static_cast<std::ptrdiff_t>(output) + 1;
  const Index inputs(first_input, first_input + merged->merging);

  std::uint64_t input_bytes = 0;
  for (const RunPtr& input : inputs) input_bytes += input->size_bytes();
  // A large merge takes longer steps, or it would leave too many segments.
  const Tuning& tuning = workspace.tuning;
  const std::uint64_t step_bytes =
      std::max(step_bytes_for(tuning, added_bytes), std::min(input_bytes / 64, tuning.segment_bytes / 4));
  const std::uint64_t step_entries =
      input_bytes <= step_bytes ? UINT64_MAX : 1 + step_bytes / (input_bytes / entries_in(inputs));

  const Segment& model = inputs.back()->segments.front();
  // Other keys, such as those from before a table had its primary key, need not start with an encoded value.
  const bool filters_prefixes = std::ranges::all_of(
      inputs, [](const RunPtr& input) { return std::ranges::all_of(input->segments, &Segment::filters_prefixes); });
  RunWriter writer(*workspace.runs, tuning, model.row_id_base ? KeyEnding::row_id : KeyEnding::plain,
                   model.probed_values, filters_prefixes);
  IndexCursor cursor(workspace, inputs, rule);
  cursor.show_tombstones();
  cursor.scan_all();
  std::optional<Bytes> first_key;
  for (; cursor.valid() && (!first_key || cursor.entries_read() <= step_entries); cursor.next()) {
    if (!first_key) first_key = cursor.entry().key;
    if (is_dropped && is_dropped(cursor.entry().key)) continue;
    // Beneath the oldest run there is nothing for a tombstone to hide.
    if (cursor.entry().weight != 0 || output != 0) writer.add(cursor.entry());
  }
  if (const RunPtr written = writer.finish()) merged->append(*written, *first_key);

  if (cursor.valid()) {
    const Bytes floor(cursor.entry().key);
    std::ranges::transform(inputs, first_input, [&](const RunPtr& input) { return raise_floor(*input, floor); });
  } else {
    index.erase(first_input, first_input + std::exchange(merged->merging, 0));
  }
  index[output] = std::move(merged);
}

/// Whether merging the whole index would free about two fifths of it: a retraction goes with the entry it takes back.
bool is_wasteful(const Index& index) {
  constexpr std::uint64_t least_entries = 4096;
  std::uint64_t entries = 0;
  std::uint64_t retractions = 0;
  for (const RunPtr& run : index) {
    if (run->merging != 0) return false;
    entries += run->entries();
    if (run != index.front()) retractions += run->retractions();
  }
  return entries >= least_entries && 5 * retractions > entries;
}

std::size_t runs_due(const Tuning& tuning, const Index& index) {
  if (is_wasteful(index)) return index.size();
  // Runs smaller than this cost the same to probe, so they count as equal.
  constexpr std::uint64_t least_bytes = 4 << 10;
  std::vector<std::uint64_t> idle_sizes;
  for (std::size_t i = 0; i < index.size(); i += 1 + index[i]->merging) {
    idle_sizes.push_back(std::max(index[i]->size_bytes(), least_bytes));
    if (index[i]->merging != 0) idle_sizes.clear();
  }
  return due_for_merging(idle_sizes, tuning.merge_fan_in);
}

}  // namespace

std::uint64_t step_bytes_for(const Tuning& tuning, std::uint64_t added_bytes) {
  return std::max(tuning.merge_step_bytes, 2 * tuning.merge_fan_in * added_bytes);
}

std::uint64_t entries_to_merge(const Tuning& tuning, const Index& index) {
  std::uint64_t entries = 0;
  const auto count = [&](std::size_t first, std::size_t runs) {
    for (const RunPtr& run : std::span(index).subspan(first, runs)) entries += run->entries();
  };
  for (std::size_t i = 0; i < index.size(); ++i) count(i + 1, index[i]->merging);
  const std::size_t due = runs_due(tuning, index);
  count(index.size() - due, due);
  return entries;
}

std::size_t due_for_merging(std::span<const std::uint64_t> sizes, std::uint64_t fan_in) {
  std::size_t due = 0;
  std::uint64_t total = 0;
  std::uint64_t largest = 0;
  for (std::size_t count = 1; count <= sizes.size(); ++count) {
    total += sizes[sizes.size() - count];
    largest = std::max(largest, sizes[sizes.size() - count]);
    if (count >= fan_in && total >= largest * std::max<std::uint64_t>(fan_in - 1, 2)) due = count;
  }
  return due;
}

Index merge_all(Workspace& workspace, const Index& index, MergeRule rule, const KeyTest& is_dropped) {
  std::uint64_t bytes = 0;
  for (const RunPtr& run : index) bytes += run->size_bytes();
  return merge_some(workspace, start_sweep(index), rule, bytes, is_dropped);
}

Index start_sweep(const Index& index) {
  Index runs{nullptr};
  // A merge can be given up at any point: its output so far and the rest of its inputs are runs like any others.
  for (const RunPtr& run : index) {
    if (!run->segments.empty()) runs.push_back(std::make_shared<const Run>(Run{run->segments}));
  }
  if (runs.size() == 1) return {};
  runs.front() = std::make_shared<const Run>(Run{{}, static_cast<unsigned>(runs.size() - 1)});
  return runs;
}

Index merge_some(Workspace& workspace, Index index, MergeRule rule, std::uint64_t added_bytes,
                 const KeyTest& is_dropped) {
  if (const std::size_t due = runs_due(workspace.tuning, index)) {
    index.insert(index.end() - static_cast<std::ptrdiff_t>(due),
                 std::make_shared<const Run>(Run{{}, static_cast<unsigned>(due)}));
  }
  for (std::size_t i = 0; i < index.size(); i += 1 + index[i]->merging) {
    if (index[i]->merging != 0) take_merge_step(workspace, index, i, rule, added_bytes, is_dropped);
  }
  std::erase_if(index, [](const RunPtr& run) { return run->segments.empty() && run->merging == 0; });
  return index;
}

void add_run(Workspace& workspace, Index& index, MergeRule rule, RunPtr run) {
  if (!run) return;
  index = merge_some(workspace, std::move(index), rule, run->size_bytes());
  index.push_back(std::move(run));
}

}  // namespace lakelet
