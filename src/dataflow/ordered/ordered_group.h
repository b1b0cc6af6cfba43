// One version of one group's ordered rows, as if they were an array. It answers from the group's tree where a row is,
// which row is at a position, and what a range of rows comes to. Each answer reads a node or two of each level.
#pragma once

#include "dataflow/ordered/summary.h"
#include "dataflow/ordered/tree_reader.h"

namespace lakelet {

/// Positions count from 0, and each copy of a row has its own. Rows are given without the group's columns.
class OrderedGroup {
 public:
  /// Tests what a row has in some column, or the least or greatest of that in a node.
  struct Search {
    std::size_t column;
    /// The position among the tree's measures of the extreme that passes the test if any row of its node does.
    std::size_t slot;
    std::function<bool(ByteView value)> test;
  };

  OrderedGroup(Dataflow& flow, Index rows, Index nodes)
      : reader_(flow, std::move(rows), std::move(nodes)), most_bytes_(flow.workspace.tuning.buffer_bytes) {}

  void open(ByteView group);
  /// Forgets the nodes that were read, if they take much memory. Rows that were given stay good until this or `open`.
  void trim() {
    if (held_bytes_ > most_bytes_) forget_nodes();
  }

  Weight size() const { return root_.end(); }
  ByteView row_at(Weight position);
  /// How many rows are below `row`.
  Weight position_of(ByteView row);
  /// How many rows are below `prefix` or start with it.
  Weight position_after(ByteView prefix);
  /// Extends `summary` by the rows from `first` up to `end`.
  void summarize(Weight first, Weight end, Summary& summary);

  /// The first position from `first` up to `end` that passes, or else `end`.
  Weight find_first(Weight first, Weight end, const Search& search);
  /// The position after the last such one, or else `first`.
  Weight find_last(Weight first, Weight end, const Search& search);
  /// Visits the rows that pass, in order, until `visit` returns false. The test may grow stricter meanwhile. This alone
  /// uses no positions, and so works even if rows were retired after the tree had counted them.
  void for_each(const Search& search, const std::function<bool(ByteView row, Weight copies)>& visit);

 private:
  /// The children of one node, which are rows if `level` is 1.
  struct LoadedNode {
    struct Child {
      /// Where the child's row or bound starts in `bytes`, and where its summary starts and ends.
      std::size_t key_start;
      std::size_t summary_start;
      std::size_t summary_end;
      /// The position after its last row.
      Weight end;
    };

    ByteView key(std::size_t i) const {
      return {bytes.data() + children[i].key_start, bytes.data() + children[i].summary_start};
    }
    ByteView summary(std::size_t i) const {
      return {bytes.data() + children[i].summary_start, bytes.data() + children[i].summary_end};
    }
    Weight first_of(std::size_t i) const { return i == 0 ? first : children[i - 1].end; }
    Weight end() const { return first_of(children.size()); }
    /// The child that has the position.
    std::size_t child_at(Weight position) const;
    /// The first child whose row is not below `row`, or whose bound is above it.
    std::size_t child_for(ByteView row) const;
    bool passes(std::size_t i, const Search& search) const;

    unsigned level = 0;
    Weight first = 0;
    /// Where the node's range starts.
    Bytes start;
    ByteBuffer bytes;
    std::vector<Child> children;
    std::vector<std::unique_ptr<LoadedNode>> loaded;
  };

  void load(LoadedNode& node, ByteView bound);
  LoadedNode& child_of(LoadedNode& node, std::size_t i);
  LoadedNode& leaf_at(Weight position);
  LoadedNode& remember(LoadedNode& leaf) { return *(recent_.at(next_recent_++ % recent_.size()) = &leaf); }
  void forget_nodes();
  void summarize(LoadedNode& node, Weight first, Weight end, Summary& summary);
  std::optional<Weight> find(LoadedNode& node, Weight first, Weight end, const Search& search, bool backwards);
  bool for_each(LoadedNode& node, const Search& search, const std::function<bool(ByteView row, Weight copies)>& visit);

  TreeReader reader_;
  std::size_t most_bytes_;
  std::size_t held_bytes_ = 0;
  LoadedNode root_;
  /// The nodes of level 1 that were used last. A walk nearly always finds its next row in one of them.
  std::array<LoadedNode*, 4> recent_{};
  std::size_t next_recent_ = 0;
};

}  // namespace lakelet
