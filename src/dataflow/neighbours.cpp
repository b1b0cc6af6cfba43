// lag, lead, and frames of a bounded number of rows.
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
      first_wanted_ = change_.entry().key;
      walk_forward_from(walk_back());
      results_.retract(first_wanted_, last_wanted_);
    }
  }

 private:
  using Row = std::pair<Bytes, Weight>;

  std::uint64_t span() const { return window_.back + window_.ahead; }

  /// Gives the rows before the first change, and says where that is.
  Bytes walk_back() {
    Bytes start = first_wanted_;
    std::vector<Row> earlier;
    ByteBuffer bytes;
    mirror(start, key_.size(), bytes);
    bytes.append_byte(0);
    for (backward_.scan(bytes.view(), key_); backward_.valid() && earlier.size() < span(); backward_.next()) {
      mirror(backward_.entry().key, key_.size(), bytes);
      earlier.emplace_back(bytes.view(), backward_.entry().weight);
      if (earlier.size() <= window_.ahead) first_wanted_ = earlier.back().first;
    }
    for (std::size_t distance = earlier.size(); distance > 0; --distance)
      give(earlier[distance - 1], distance <= window_.ahead);
    return start;
  }

  // The rows since the last change wait until it is known whether another comes close enough to join the stretch.
  void walk_forward_from(const Bytes& start) {
    std::vector<Row> waiting;
    const auto pass_changes_up_to = [&](std::optional<ByteView> row) {
      for (; change_.valid() && change_.entry().key.starts_with(key_) && (!row || change_.entry().key <= *row);
           change_.next()) {
        for (const Row& between : waiting) give(between, true);
        waiting.clear();
        last_wanted_ = change_.entry().key;
      }
    };
    for (forward_.scan(start, key_); forward_.valid() && waiting.size() <= 2 * span() + 1; forward_.next()) {
      pass_changes_up_to(forward_.entry().key);
      waiting.emplace_back(forward_.entry().key, forward_.entry().weight);
    }
    if (!forward_.valid()) pass_changes_up_to(std::nullopt);
    // The first may be the changed row itself.
    for (std::size_t i = 0; i < waiting.size() && i <= span(); ++i) {
      give(waiting[i], i <= window_.back);
      if (i <= window_.back) last_wanted_ = waiting[i].first;
    }
  }

  void give(const Row& row, bool wanted) {
    for (Weight copy = 0; copy < row.second; ++copy) {
      place_.clear();
      for (const std::uint64_t value : {number_, position_++, std::uint64_t{wanted}}) encode_unsigned(value, place_);
      leaf_.add(row.first, place_.view(), 1);
    }
  }

  const NeighboursNode& window_;
  KeyedInput& input_;
  IndexCursor& change_;
  IndexCursor& forward_;
  IndexCursor& backward_;
  LeafRows& leaf_;
  StoredResults& results_;

  std::uint64_t number_ = 0;
  std::uint64_t position_ = 0;
  Bytes key_;
  Bytes first_wanted_;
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
  input.finish();
  mirrored.finish();
}

}  // namespace lakelet
