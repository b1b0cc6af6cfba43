#include "dataflow/state/keyed_input.h"

#include "columnar/row_encoder.h"
#include "index/probes.h"
#include "index/sorter.h"

namespace lakelet {
namespace {

template <class Entries>
void encode_change(const ChangeReader& read, const RowOrder& order, const RowSink& unmatched, Entries& entries) {
  ByteBuffer bytes;
  read([&](DataChunk& rows, const Weight* weights) {
    RowEncoder encoder;
    std::vector<idx_t> null_checks;
    for (idx_t i = 0; i < rows.ColumnCount(); ++i) {
      const bool in_key = i < order.key.size();
      const bool compared = in_key ? order.key[i] != KeyMatch::identical : i < order.key.size() + order.sorted;
      encoder.add(rows, i, compared ? Equality::sql : Equality::exact);
      if (in_key && order.key[i] == KeyMatch::equal && encoder.column(i).may_have_null()) null_checks.push_back(i);
    }
    for (idx_t row = 0; row < rows.size(); ++row) {
      const bool can_match = std::ranges::none_of(null_checks, [&](idx_t i) { return encoder.column(i).is_null(row); });
      if (!can_match && !unmatched) continue;
      bytes.clear();
      encoder.encode(row, bytes);
      can_match ? entries.add({bytes.view(), {}, weights[row]}) : unmatched(bytes.view(), weights[row]);
    }
  });
}

}  // namespace

RunPtr sort_change(Dataflow& flow, const Node& input, const RowOrder& order, const RowSink& unmatched) {
  Sorter sorter(flow.workspace, MergeRule::sum);
  const auto sort_lane = [&](const ChangeReader& read) {
    Sorter::Lane lane(sorter);
    encode_change(read, order, nullptr, lane);
    lane.flush();
  };
  if (unmatched || !flow.try_run_in_parallel(input, sort_lane)) {
    encode_change([&](const ChangeSink& sink) { flow.run(input, sink); }, order, unmatched, sorter);
  }
  return sorter.write_run(KeyEnding::plain, static_cast<unsigned>(order.key.size()));
}

std::array<RunPtr, 2> sort_changes(Dataflow& flow, const Node& node, const RowOrder& order,
                                   const std::array<RowSink, 2>& unmatched) {
  const auto can_run_aside = [&](std::size_t side) { return !unmatched[side] && is_stateless(node.inputs[side]); };
  const std::size_t aside = can_run_aside(1) ? 1 : 0;
  const std::size_t own = 1 - aside;
  const bool is_worth_it =
      !flow.first_build && std::min(flow.rows_into(node.inputs[0]), flow.rows_into(node.inputs[1])) >=
                               flow.workspace.tuning.parallel_entries;
  std::array<RunPtr, 2> runs;
  if (is_worth_it && can_run_aside(aside)) {
    Dataflow other_flow = flow.for_other_thread();
    Job job(flow.workspace.threads, flow.workspace.cancellation);
    job.start([&] { runs[aside] = sort_change(other_flow, node.inputs[aside], order); });
    runs[own] = sort_change(flow, node.inputs[own], order, unmatched[own]);
    job.wait();
    flow.rows_read += other_flow.rows_read;
    return runs;
  }
  for (std::size_t side = 0; side < 2; ++side)
    runs[side] = sort_change(flow, node.inputs[side], order, unmatched[side]);
  return runs;
}

void emit_runs(Workspace& workspace, const Index& runs, const Types& types, const ChangeSink& sink) {
  Output output(types, sink, workspace.cancellation);
  IndexCursor rows(workspace, runs, MergeRule::sum);
  for (rows.scan_all(); rows.valid(); rows.next()) output.add(rows.entry().key, {}, rows.entry().weight);
  output.flush();
}

void KeyedInput::announce_probes(const std::vector<KeyedInput*>& by) const {
  Index changes;
  for (const KeyedInput* input : by) changes.push_back(input->change_);
  announce_keys_of(flow_.workspace, changes, key_size_, stored_, ProbeKind::key);
}

Index KeyedInput::new_runs() const {
  Index runs = stored_;
  if (change_) runs.push_back(change_);
  return runs;
}

}  // namespace lakelet
