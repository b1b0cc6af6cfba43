#include "dataflow/keyed_input.h"

#include "columnar/row_encoder.h"
#include "index/sorter.h"

namespace lakelet {

RunPtr sort_change(Dataflow& flow, const Node& input, const RowOrder& order, const RowSink& unmatched) {
  Sorter sorter(flow.workspace, MergeRule::sum);
  ByteBuffer bytes;
  flow.run(input, [&](DataChunk& rows, const Weight* weights) {
    RowEncoder encoder;
    std::vector<idx_t> null_checks;
    for (idx_t i = 0; i < rows.ColumnCount(); ++i) {
      const bool in_key = i < order.key.size();
      const bool compared = in_key ? order.key[i] != KeyMatch::identical : i < order.key.size() + order.sorted;
      encoder.add(rows, i, compared ? Equality::sql : Equality::exact);
      if (in_key && order.key[i] == KeyMatch::equal) null_checks.push_back(i);
    }
    for (idx_t row = 0; row < rows.size(); ++row) {
      const bool can_match = std::ranges::none_of(null_checks, [&](idx_t i) { return encoder.column(i).is_null(row); });
      if (!can_match && !unmatched) continue;
      bytes.clear();
      encoder.encode(row, bytes);
      can_match ? sorter.add({bytes.view(), {}, weights[row]}) : unmatched(bytes.view(), weights[row]);
    }
  });
  return sorter.write_run();
}

void emit_run(Workspace& workspace, const RunPtr& run, const Types& types, const ChangeSink& sink) {
  Output output(types, sink, workspace.cancellation);
  IndexCursor rows(workspace, {run}, MergeRule::sum);
  for (rows.scan_all(); rows.valid(); rows.next()) output.add(rows.entry().key, {}, rows.entry().weight);
  output.flush();
}

IndexCursor& KeyedInput::after() {
  Index runs = stored_;
  runs.push_back(change_);
  return counted_.emplace_back(flow_.workspace, runs, MergeRule::sum);
}

void KeyedInput::finish() {
  for (const IndexCursor& cursor : counted_) flow_.rows_read += cursor.entries_read();
  counted_.clear();
  uncounted_.clear();
  flow_.store(state_, MergeRule::sum, std::exchange(change_, nullptr));
}

}  // namespace lakelet
