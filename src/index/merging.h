// Keeps an index to a few runs. Each commit does a bounded share of the merging, so none stalls on a large one.
#pragma once

#include <span>

#include "columnar/workspace.h"
#include "index/run.h"

namespace lakelet {

/// The same entries, after starting the merge that is due and taking each one under way a step further.
/// `added_bytes` is what the caller is about to add; the step grows with it, so that merging keeps up.
Index merge_some(Workspace& workspace, Index index, MergeRule rule, std::uint64_t added_bytes);

/// The same entries in at most one run, at once.
Index merge_all(Workspace& workspace, const Index& index, MergeRule rule);

/// How many entries are in the merges that are due or under way.
std::uint64_t entries_to_merge(const Tuning& tuning, const Index& index);

/// Adds `run`, which may be null, after a share of merging. Not for keys with provisional row ids.
void add_run(Workspace& workspace, Index& index, MergeRule rule, RunPtr run);

/// How many of the last `sizes` are due to be merged; often none. Each merge at least doubles the size of the piece
/// that any byte is in, so a byte is rewritten a logarithmic number of times.
std::size_t due_for_merging(std::span<const std::uint64_t> sizes, std::uint64_t fan_in);

}  // namespace lakelet
