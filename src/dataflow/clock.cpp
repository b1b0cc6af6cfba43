// The time, as a table of one row.
//
// Rule:  if the values differ from those of the last refresh, the old row is deleted and the new one inserted.
// State: the row.
// Cost:  its expressions, once.
#include "columnar/row_encoder.h"
#include "dataflow/state/keyed_input.h"
#include "index/sorter.h"

namespace lakelet {

void run_operator(Dataflow& flow, const Node& node, const ClockNode& clock, const ChangeSink& sink) {
  duckdb::ExpressionExecutor executor(flow.workspace.context);
  for (const ExpressionPtr& expression : clock.expressions) executor.AddExpression(*expression);
  OwnedChunk now(node.types);
  executor.Execute(now);
  ByteBuffer row;
  RowEncoder(now, now.ColumnCount(), Equality::exact).encode(0, row);

  Sorter difference(flow.workspace, MergeRule::sum);
  difference.add({row.view(), {}, 1});
  IndexCursor last(flow.workspace, flow.state[clock.state], MergeRule::sum);
  for (last.scan_all(); last.valid(); last.next()) difference.add({last.entry().key, {}, -1});
  KeyedInput time(flow, difference.write_run(), clock.state, 0);
  emit_runs(flow.workspace, {time.change_run()}, node.types, sink);
}

}  // namespace lakelet
