// Bounded frames of the functions and kinds that window.cpp has no measure for, such as a moving median or GROUPS.
//
// Rule:  a change alters the results of the rows whose frames reach it. DuckDB recomputes those, with enough rows
//        around them to fill their frames. Ties fall by the rows' bytes, so any stretch is ordered like the whole.
// State: all rows in order, the same in reverse for walking back, and all results.
// Cost:  about three frames' worth of rows for each changed row.
#include "columnar/row_encoder.h"
#include "dataflow/subplan.h"

namespace lakelet {
namespace {

/// Inverts the bytes after the partition's key. No row starts another, so that reverses their order.
void mirror(ByteView row, std::size_t key_bytes, ByteBuffer& out) {
  out.assign(row);
  std::for_each(out.data() + key_bytes, out.data() + out.size(), [](char& byte) { byte = static_cast<char>(~byte); });
}

RunPtr mirror_change(Workspace& workspace, KeyedInput& input) {
  Sorter sorter(workspace, MergeRule::sum);
  ByteBuffer mirrored;
  IndexCursor& change = input.change();
  for (change.scan_all(); change.valid(); change.next()) {
    mirror(change.entry().key, input.key_of(change.entry().key).size(), mirrored);
    sorter.add({mirrored.view(), {}, change.entry().weight});
  }
  return sorter.write_run();
}

/// Cuts stretches out of the new rows: each has some nearby changes, the rows that they affect, and those rows' frames.
class Stretches {
 public:
  Stretches(const NeighboursNode& window, KeyedInput& input, KeyedInput& mirrored, LeafRows& leaf,
            StoredResults& results)
      : window_(window),
        input_(input),
        change_(input.change()),
        forward_(input.after()),
        backward_(mirrored.after()),
        leaf_(leaf),
        results_(results) {}

  void cut_all() {
    for (change_.scan_all(); change_.valid(); ++number_) {
      key_ = input_.key_of(change_.entry().key);
      const Bytes start(step_of(change_.entry().key));
      const Bytes first_wanted = walk_back(start);
      walk_forward(start);
      results_.retract(first_wanted, last_wanted_);
    }
  }

 private:
  std::uint64_t span() const { return window_.back + window_.ahead; }
  /// The start of the row, which all the rows of its step share.
  ByteView step_of(ByteView row) const { return window_.by_peers ? leading_values(row, window_.groups + 1) : row; }

  /// Gives the rows before `start`, and says from which step on they are wanted.
  Bytes walk_back(const Bytes& start) {
    Bytes first_wanted = start;
    Bytes step = start;
    ByteBuffer row;
    mirror(start, key_.size(), row);
    row.append_byte(0xFF);  // Above the first byte of any mirrored value.
    std::int64_t position = 0;
    std::uint64_t distance = 0;
    for (backward_.scan(row.view(), key_); backward_.valid(); backward_.next()) {
      mirror(backward_.entry().key, key_.size(), row);
      if (!row.view().starts_with(step)) {
        step = step_of(row.view());
        if (++distance > span()) break;
        // What the stretch before wanted is already right: it too was cut from the new rows.
        if (distance <= window_.ahead && step > last_wanted_) first_wanted = step;
      }
      for (Weight copy = 0; copy < backward_.entry().weight; ++copy) give(row.view(), --position, step == first_wanted);
    }
    return first_wanted;
  }

  // It wants a whole span after each change, though fewer rows are affected. So a stretch never has much more context
  // than wanted rows, however the changes are spaced.
  void walk_forward(const Bytes& start) {
    Bytes step = start;
    pass_changes_through(step);
    std::int64_t position = 0;
    std::uint64_t distance = 0;
    for (forward_.scan(start, key_); forward_.valid(); forward_.next()) {
      const Entry& row = forward_.entry();
      if (!row.key.starts_with(step)) {
        step = step_of(row.key);
        if (distance++ <= span() && pass_changes_through(step)) distance = step == last_wanted_ ? 0 : 1;
        if (distance > span() + window_.ahead) return;
        if (distance <= span()) last_wanted_ = step;
      }
      for (Weight copy = 0; copy < row.weight; ++copy) give(row.key, position++, distance <= span());
    }
    if (distance <= span()) pass_changes_through(key_);
  }

  /// Adds the changes up to those that start with `last` to this stretch. Returns false if there are none.
  bool pass_changes_through(ByteView last) {
    bool passed = false;
    for (; change_.valid() && change_.entry().key.substr(0, last.size()) <= last; change_.next()) {
      last_wanted_ = step_of(change_.entry().key);
      passed = true;
    }
    return passed;
  }

  void give(ByteView row, std::int64_t position, bool wanted) {
    place_.clear();
    for (const std::int64_t value : {number_, position, std::int64_t{wanted}}) encode_signed(value, place_);
    leaf_.add(row, place_.view(), 1);
  }

  const NeighboursNode& window_;
  KeyedInput& input_;
  IndexCursor& change_;
  IndexCursor& forward_;
  IndexCursor& backward_;
  LeafRows& leaf_;
  StoredResults& results_;

  std::int64_t number_ = 0;
  Bytes key_;
  Bytes last_wanted_;
  ByteBuffer place_;
};

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const NeighboursNode& window, const ChangeSink& sink) {
  KeyedInput input(flow, node.inputs[0], window.state, RowOrder::by_group(window.groups, 1));
  if (!input.changed()) return;
  KeyedInput mirrored(flow, mirror_change(flow.workspace, input), window.state + 1, window.groups);
  Types types = node.inputs[0].types;
  types.insert(types.end(), {LogicalType::BIGINT, LogicalType::BIGINT, LogicalType::BOOLEAN});
  LeafRows leaf(flow.workspace, types);
  StoredResults results(flow, window.state + 2, window.groups + 1);
  Stretches(window, input, mirrored, leaf, results).cut_all();
  results.replace(window.subplan, {&leaf}, node.types, sink);
}

}  // namespace lakelet
