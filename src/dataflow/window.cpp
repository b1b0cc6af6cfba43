// Running totals, ranks, lag and lead, and sliding frames.
//
// Rule:  a changed row's old result is deleted, or its new one inserted. Both happen to each other row whose frame the
//        change alters. Ties fall by the rows' bytes, so the old results can be computed again from the old state.
// State: all rows, ordered by partition and then by sort key, and a tree of their summaries.
// Cost:  a logarithm for each changed row, plus the rows whose frames it alters. Those end where the old and the new
//        summary meet again.
#include "columnar/row_encoder.h"
#include "dataflow/ordered/frame_reach.h"
#include "dataflow/ordered/frame_summary.h"

namespace lakelet {
namespace {

/// Computes the calls in one version of a partition.
class WindowResults {
 public:
  WindowResults(OrderedGroup& rows, const WindowLayout& layout, const Types& input_types, const Tuning& tuning)
      : rows_(rows), window_(layout.window), input_types_(input_types), places_(window_.calls.size()) {
    for (const FrameLayout& frame : layout.frames) {
      for (const FrameLayout::Call& call : frame.calls) places_[call.number] = {frames_.size(), call.measure};
      frames_.emplace_back(rows, frame.frame, Summary(frame.measures, layout.tree.measures), tuning);
    }
    summaries_.resize(frames_.size());
  }

  void open(ByteView key) {
    rows_.open(key);
    for (FrameSummary& frame : frames_) frame.start_group();
  }

  /// Gives the output row for a position, without its key. It is good until the next call.
  ByteView at(Weight position) {
    rows_.trim();
    const ByteView row = rows_.row_at(position);
    for (std::size_t i = 0; i < frames_.size(); ++i) summaries_[i] = &frames_[i].of_row(row, position);
    result_.assign(row);
    for (std::size_t number = 0; number < places_.size(); ++number) {
      const auto [frame, measure] = places_[number];
      const WindowCall& call = window_.calls[number];
      if (measure == no_column) {
        encode_signed(summaries_[frame]->rows(), result_);
      } else {
        (*summaries_[frame])[measure].encode_result(call.function, input_types_[window_.groups + call.measure.column],
                                                    result_);
      }
    }
    return result_.view();
  }

 private:
  OrderedGroup& rows_;
  const WindowNode& window_;
  const Types& input_types_;
  /// For each call, the number of its frame, and that of its measure in the frame's summary.
  std::vector<std::pair<std::size_t, std::size_t>> places_;
  std::vector<FrameSummary> frames_;
  std::vector<const Summary*> summaries_;
  ByteBuffer result_;
};

/// Walks the sort values at which a partition changed in the columns that the calls read. An update of any other column
/// is a delete and an insert that cancel in those.
class MeasuredChanges {
 public:
  MeasuredChanges(IndexCursor& change, const WindowNode& window) : change_(change), window_(window) {}

  void open(ByteView key) {
    change_.scan_prefix(key);
    next_.clear();
    step();
  }

  /// Gives the greatest such value below `value`, and the least of the others. An empty `value` is above all.
  Gap::Values around(ByteView value) {
    while (!next_.empty() && is_before(next_, value)) step();
    return {previous_, next_};
  }

 private:
  void step() {
    previous_ = std::exchange(next_, {});
    while (change_.valid() && next_.empty()) {
      alike_.assign(leading_values(change_.entry().key, window_.groups + window_.measured));
      Weight net = 0;
      for (; change_.valid() && has_prefix(change_.entry().key, alike_.view()); change_.next()) {
        net = add_weights(net, change_.entry().weight);
      }
      if (net != 0) next_ = value_in(alike_.view(), window_.groups);
    }
  }

  IndexCursor& change_;
  const WindowNode& window_;
  Bytes previous_;
  Bytes next_;
  ByteBuffer alike_;
};

class PartitionUpdater {
 public:
  PartitionUpdater(Workspace& workspace, const WindowLayout& layout, const Types& input_types, KeyedInput& rows,
                   OrderedInput& input, Output& output)
      : workspace_(workspace),
        layout_(layout),
        input_(input),
        output_(output),
        change_(rows.change()),
        measured_(rows.change(), layout.window),
        old_(input.before(), layout, input_types, workspace.tuning),
        new_(input.after(), layout, input_types, workspace.tuning) {
    for (const FrameLayout& frame : layout.frames) reaches_.emplace_back(input, layout, frame);
  }

  void update(ByteView key) {
    key_ = key;
    old_.open(key);
    new_.open(key);
    if (input_.before().size() == 0) return emit(new_, 0, input_.after().size(), 1);
    measured_.open(key);
    for (FrameReach& reach : reaches_) reach.start_group();
    Gap gap;
    Bytes previous;
    for (change_.scan_prefix(key); change_.valid(); change_.next()) {
      const ByteView row = change_.entry().key.substr(key.size());
      const Weight deleted = std::max<Weight>(-change_.entry().weight, 0);
      const Weight inserted = std::max<Weight>(change_.entry().weight, 0);
      // Of equal rows, it is the last ones that come or go.
      const Weight old_end = input_.before().position_after(row) - deleted;
      gap.end = old_end + gap.shift;
      gap.changed = {previous, value_in(row, 0)};
      update_gap(gap);
      emit(old_, old_end, old_end + deleted, -1);
      emit(new_, gap.end, gap.end + inserted, 1);
      const bool starts_anew = gap.first != gap.end || previous.empty();
      gap.were_peers = starts_anew || (gap.were_peers && previous == gap.changed.next);
      gap.deleted = (starts_anew ? 0 : gap.deleted) + deleted;
      gap.inserted = (starts_anew ? 0 : gap.inserted) + inserted;
      gap.first = gap.end + inserted;
      gap.shift += inserted - deleted;
      previous = gap.changed.next;
    }
    gap.end = input_.after().size();
    gap.changed = {previous, {}};
    update_gap(gap);
  }

 private:
  void emit(WindowResults& results, Weight first, Weight end, Weight weight) {
    for (Weight position = first; position < end; ++position) output_.add(key_, results.at(position), weight);
  }

  void update_gap(Gap& gap) {
    if (gap.first == gap.end) return;
    gap.measured = measured_.around(gap.changed.next);
    Reach by_rows{gap.first, gap.end};
    Reach by_value = by_rows;
    // A few rows are as quickly computed as ruled out.
    if (std::cmp_less(2 * (gap.end - gap.first), layout_.tree.node_load(workspace_.tuning, 2))) {
      by_rows.behind = gap.end;
      for (FrameReach& reach : reaches_) reach.pass(gap);
    } else {
      input_.before().trim();
      input_.after().trim();
      for (std::size_t i = 0; i < reaches_.size(); ++i) {
        (layout_.frames[i].is_by_value() ? by_value : by_rows).widen(reaches_[i].within(gap));
      }
    }
    // Peers share a frame that goes by value. So if one of them keeps its results, they all do.
    Weight peers_end = 0;
    const auto next = [&](Weight from) {
      return std::min(by_rows.next(from), by_value.next(std::max(from, peers_end)));
    };
    for (Weight position = next(gap.first); position < gap.end; position = next(position + 1)) {
      const ByteView before = old_.at(position - gap.shift);
      const ByteView after = new_.at(position);
      if (before != after) {
        output_.add(key_, before, -1);
        output_.add(key_, after, 1);
      } else if (position >= peers_end && by_value.next(position + 1) < gap.end) {
        peers_end = input_.after().position_after(value_in(after, 0));
      }
      if (position % chunk_rows == 0) workspace_.cancellation.check();
    }
  }

  Workspace& workspace_;
  const WindowLayout& layout_;
  OrderedInput& input_;
  Output& output_;
  IndexCursor& change_;
  MeasuredChanges measured_;
  WindowResults old_;
  WindowResults new_;
  std::vector<FrameReach> reaches_;
  ByteView key_;
};

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const WindowNode& window, const ChangeSink& sink) {
  KeyedInput rows(flow, node.inputs[0], window.state, RowOrder::by_group(window.groups, window.sorted));
  if (!rows.changed()) return;
  const WindowLayout layout(window);
  OrderedInput input(flow, rows, window.state + 1, layout.tree);
  Output output(node.types, sink, flow.workspace.cancellation);
  PartitionUpdater updater(flow.workspace, layout, node.inputs[0].types, rows, input, output);
  for_each_changed_key({&rows}, [&](ByteView key) { updater.update(key); });
  output.flush();
}

}  // namespace lakelet
