// Keeps an index to a few runs. Each commit does a bounded share of the merging, so none stalls on a large one.
#pragma once

#include <functional>
#include <span>

#include "columnar/workspace.h"
#include "index/run.h"

namespace lakelet {

using KeyTest = std::function<bool(ByteView key)>;

/// Starts the merge that is due, takes each merge under way a step further, and returns the resulting index.
/// `added_bytes` is what the caller is about to add; the step grows with it, so that merging keeps up.
/// Keys that pass `is_dropped` are left out. Such a key must be in no run that was added since `start_sweep`, or only
/// some of its entries would go.
Index merge_some(Workspace& workspace, Index index, MergeRule rule, std::uint64_t added_bytes,
                 const KeyTest& is_dropped = nullptr);

/// How much of a large merge such a step takes on, at least.
std::uint64_t step_bytes_for(const Tuning& tuning, std::uint64_t added_bytes);

/// Sets up a sweep: one merge of all the index's runs, whose steps `merge_some` then takes.
Index start_sweep(const Index& index);

/// Merges the whole index at once, into at most one run. Keys that pass `is_dropped` are left out.
Index merge_all(Workspace& workspace, const Index& index, MergeRule rule, const KeyTest& is_dropped = nullptr);

/// How many entries are in the merges that are due or under way.
std::uint64_t entries_to_merge(const Tuning& tuning, const Index& index);

/// Adds `run`, which may be null, after a share of merging. Not for keys with provisional row ids.
void add_run(Workspace& workspace, Index& index, MergeRule rule, RunPtr run);

/// How many of the last `sizes` are due to be merged; often none. Each merge at least doubles the size of the piece
/// that any byte is in, so a byte is rewritten a logarithmic number of times.
std::size_t due_for_merging(std::span<const std::uint64_t> sizes, std::uint64_t fan_in);

}  // namespace lakelet
