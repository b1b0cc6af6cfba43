// Brings the trees of tree_reader.h up to date with a change of their rows.
//
// Rule:  each node whose range has a change is summarized again from its children. A node that has grown to over twice
//        its size is split, and an empty one is deleted. Small nodes are not joined, since a tree only gets as high as
//        its group once needed.
// Cost:  the children of one node of each level, for each change that lies far from the others.
#pragma once

#include "dataflow/ordered/summary.h"
#include "dataflow/ordered/tree_reader.h"

namespace lakelet {

struct TreeShape {
  Measures measures;
  /// How many times as many rows a node of level 1 has as a higher node has children. Larger nodes make a tree cheaper
  /// to keep, and dearer to read.
  std::uint64_t leaf_factor = 2;

  std::uint64_t node_load(const Tuning& tuning, unsigned level) const {
    return std::max<std::uint64_t>(tuning.block_bytes / 128, 2) * (level == 1 ? leaf_factor : 1);
  }
};

/// Gives the run of new and deleted nodes, which may be null. `reader` has the new rows and the old nodes. `change` has
/// the changed rows, whose first `key_size` columns are their group.
RunPtr update_trees(Workspace& workspace, const TreeShape& shape, TreeReader& reader, const Index& change,
                    std::size_t key_size);

}  // namespace lakelet
