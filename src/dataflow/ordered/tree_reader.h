// The stored form of a tree of summaries over the ordered rows of each group, and how its nodes are read.
//
// The rows are level 0. A node of level n summarizes the rows or the nodes of level n - 1 in a range of the order. It
// is one entry of an index under MergeRule::latest:
//
//   key   = group, level, bound      The levels descend, so a group's first entry shows its tree's height.
//   value = varint(load), summary    The load of a node of level 1 is at least how many rows it has.
//
// A node's range ends before its *bound*, and starts at the bound of the node before it. An empty bound is the end of
// the group. So a cursor that only moves forward finds a node's children, and appending to a group rewrites the same
// few keys. No node is empty, and the root is not stored, so a small group has no tree at all.
#pragma once

#include "dataflow/state/keyed_input.h"

namespace lakelet {

/// Whether `row` is before `bound`, which is empty for the end of the group.
inline bool is_before(ByteView row, ByteView bound) { return bound.empty() || compare_bytes(row, bound) < 0; }

/// What follows the group in the key of a node.
Bytes node_key(unsigned level, ByteView bound);

/// Reads one version of the rows and of their tree. Several places can move through a group at once, as a frame's edges
/// do, and each comes to have a cursor of its own.
class TreeReader {
 public:
  /// A row without its group, and how many copies there are.
  using RowVisitor = std::function<void(ByteView row, Weight copies)>;
  using NodeVisitor = std::function<void(ByteView bound, std::uint64_t load, ByteView summary)>;

  TreeReader(Dataflow& flow, Index rows, Index nodes) : flow_(flow), rows_(std::move(rows)), nodes_(std::move(nodes)) {}
  TreeReader(const TreeReader&) = delete;
  TreeReader& operator=(const TreeReader&) = delete;
  ~TreeReader();

  /// Turns to a group, and returns the highest level that it has.
  unsigned open(ByteView group);
  /// Both visit what lies in the range from `start` up to `bound`. While `read_nodes` runs, `visit` may read only lower
  /// levels.
  void read_rows(ByteView start, ByteView bound, const RowVisitor& visit);
  void read_nodes(unsigned level, ByteView start, ByteView bound, const NodeVisitor& visit);

 private:
  struct Place {
    IndexCursor cursor;
    /// The number of the group in which the cursor is, and the key in it that the cursor has not passed.
    std::uint64_t group_number = 0;
    Bytes reached{};
    std::uint64_t last_use = 0;
  };

  /// Gives a cursor at the first entry from `from` on, and notes that it will stop at `to`. Both follow the group.
  IndexCursor& seek(unsigned level, ByteView from, ByteView to);
  Place& choose_place(unsigned level, ByteView from);

  Dataflow& flow_;
  Index rows_;
  Index nodes_;
  std::optional<IndexCursor> heights_;
  std::deque<std::deque<Place>> levels_;
  ByteBuffer group_;
  std::uint64_t group_number_ = 0;
  std::uint64_t uses_ = 0;
  ByteBuffer key_;
};

}  // namespace lakelet
