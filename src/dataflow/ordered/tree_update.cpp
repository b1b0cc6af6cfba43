#include "dataflow/ordered/tree_update.h"

#include "index/sorter.h"

namespace lakelet {
namespace {

/// A wide row counts as several, so that a node's rows fit in memory.
std::uint64_t load_of(ByteView row) { return 1 + row.size() / 1024; }

class TreeUpdate {
 public:
  TreeUpdate(Workspace& workspace, const TreeShape& shape, TreeReader& reader, const Index& change)
      : workspace_(workspace),
        shape_(shape),
        reader_(reader),
        change_(workspace, change, MergeRule::sum),
        nodes_(workspace, MergeRule::latest) {}

  RunPtr run(std::size_t key_size) {
    for (change_.scan_all(); change_.valid();) {
      group_.assign(leading_values(change_.entry().key, key_size));
      unsigned level = reader_.open(group_.view()) + 1;
      if (level == 1) pass_changes({});
      gather(level, {}, {});
      // What is left is the root. If that had to be split, it is a level of its own, under a new root.
      for (; level_at(level).was_split; ++level) close(level, {});
      level_at(level).clear();
    }
    return nodes_.write_run(KeyEnding::plain, static_cast<unsigned>(key_size));
  }

 private:
  struct Part {
    Summary summary;
    std::uint64_t load = 0;
    Bytes bound{};

    void clear() {
      summary.clear();
      load = 0;
    }
  };

  /// The children that wait for a node. A full part is held back, so that a small rest can still join it.
  struct Level {
    Part full;
    Part open;
    bool was_split = false;

    void clear() {
      full.clear();
      open.clear();
      was_split = false;
    }
  };

  struct ChangeSize {
    Weight rows = 0;
    /// An inserted row may be a further copy, and a deleted one may leave copies, so this is an upper bound.
    std::uint64_t load = 0;
  };

  Level& level_at(unsigned level) {
    while (levels_.size() < level) {
      const Summary empty(shape_.measures, shape_.measures);
      levels_.push_back({{empty}, {empty}});
    }
    return levels_[level - 1];
  }

  bool has_change_before(ByteView bound) const {
    return change_.valid() && has_prefix(change_.entry().key, group_.view()) &&
           is_before(change_.entry().key.substr(group_.size()), bound);
  }

  ChangeSize pass_changes(ByteView bound) {
    ChangeSize size;
    for (; has_change_before(bound); change_.next()) {
      size.rows = add_weights(size.rows, change_.entry().weight);
      if (change_.entry().weight > 0) size.load += load_of(change_.entry().key);
    }
    return size;
  }

  /// Gives `level` its children in a range, after it has rewritten those that have changes.
  void gather(unsigned level, ByteView start, ByteView bound) {
    if (level == 1) return gather_rows(start, bound);
    Bytes child_start(start);
    reader_.read_nodes(level - 1, start, bound, [&](ByteView child_bound, std::uint64_t load, ByteView summary) {
      if (!has_change_before(child_bound)) {
        add_child(level, child_bound, summary);
      } else if (!rewrite(level - 1, child_start, child_bound, {Summary::rows_in(summary), load})) {
        put(level - 1, child_bound, {});
      }
      child_start = child_bound;
    });
    // The last children may have been deleted, and rows have now come where they were.
    if (has_change_before(bound)) rewrite(level - 1, child_start, bound, {});
  }

  void gather_rows(ByteView start, ByteView bound) {
    Part& open = level_at(1).open;
    const std::uint64_t node_load = shape_.node_load(workspace_.tuning, 1);
    reader_.read_rows(start, bound, [&](ByteView row, Weight copies) {
      if (open.load >= node_load) {
        // The shortest bound that parts the two rows keeps the tree small.
        open.bound.assign(row.begin(), std::ranges::mismatch(open.bound, row).in2 + 1);
        split(1);
      }
      open.summary.add_row(row, copies);
      open.load += load_of(row);
      if (open.load >= node_load) open.bound = row;
    });
  }

  /// Replaces the node of a range, which had that size. Returns false if the range has no rows left.
  bool rewrite(unsigned level, ByteView start, ByteView bound, ChangeSize before) {
    if (level == 1) {
      const ChangeSize change = pass_changes(bound);
      const Weight rows = add_weights(before.rows, change.rows);
      // A count can be adjusted without reading the rows.
      if (shape_.measures.empty() && rows > 0 &&
          before.load + change.load <= 2 * shape_.node_load(workspace_.tuning, 1)) {
        Part& node = level_at(1).open;
        node.summary.add_row({}, rows);
        node.load = before.load + change.load;
        return close(level, bound);
      }
    }
    gather(level, start, bound);
    return close(level, bound);
  }

  void add_child(unsigned level, ByteView bound, ByteView summary) {
    Part& open = level_at(level).open;
    if (open.load >= shape_.node_load(workspace_.tuning, level)) split(level);
    open.summary.add_stored(summary);
    ++open.load;
    open.bound = bound;
  }

  void split(unsigned level) {
    Level& parts = level_at(level);
    if (parts.full.load != 0) {
      write(level, parts.full, parts.full.bound);
      parts.was_split = true;
    }
    std::swap(parts.full, parts.open);
    parts.open.clear();
  }

  /// Makes the waiting children the node that ends at `bound`. Returns false if there are none.
  bool close(unsigned level, ByteView bound) {
    Level& parts = level_at(level);
    parts.full.summary.add(parts.open.summary);
    parts.full.load += parts.open.load;
    const bool has_rows = parts.full.load != 0;
    if (has_rows) write(level, parts.full, bound);
    parts.clear();
    return has_rows;
  }

  void write(unsigned level, const Part& node, ByteView bound) {
    ByteBuffer value;
    value.append_varint(node.load);
    const std::size_t summary_start = value.size();
    node.summary.write(value);
    put(level, bound, value.view());
    add_child(level + 1, bound, value.view().substr(summary_start));
  }

  /// An empty value deletes the node.
  void put(unsigned level, ByteView bound, ByteView value) {
    key_.assign(group_.view());
    key_.append(node_key(level, bound));
    nodes_.add({key_.view(), value, value.empty() ? 0 : 1});
  }

  Workspace& workspace_;
  const TreeShape& shape_;
  TreeReader& reader_;
  IndexCursor change_;
  Sorter nodes_;
  std::deque<Level> levels_;
  ByteBuffer group_;
  ByteBuffer key_;
};

}  // namespace

RunPtr update_trees(Workspace& workspace, const TreeShape& shape, TreeReader& reader, const Index& change,
                    std::size_t key_size) {
  return TreeUpdate(workspace, shape, reader, change).run(key_size);
}

}  // namespace lakelet
