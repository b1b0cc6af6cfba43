// A subplan with several uses, such as a CTE.
//
// Rule:  its change is computed at the first use, and given again at each later one.
// State: none of its own. The change waits in DuckDB's buffers, which spill.
// Cost:  a copy of the change for each use.
#include "dataflow/dataflow.h"

namespace lakelet {
namespace {

BufferedRows buffer_change(Dataflow& flow, const Node& definition) {
  BufferedRows change;
  flow.run(definition, [&](DataChunk& rows, const Weight* weights) {
    BorrowedChunk weighted(rows, rows.ColumnCount());
    std::copy_n(weights, rows.size(), FlatVector::GetData<Weight>(weighted.data.emplace_back(LogicalType::BIGINT)));
    if (!change.rows) change.rows = std::make_shared<ColumnDataCollection>(flow.workspace.context, weighted.GetTypes());
    change.rows->Append(weighted);
  });
  return change;
}

}  // namespace

void run_operator(Dataflow& flow, const Node& /*node*/, const SharedNode& shared, const ChangeSink& sink) {
  if (!flow.shared_changes.contains(shared.shared)) {
    flow.shared_changes.emplace(shared.shared, buffer_change(flow, flow.plan.shared[shared.shared]));
  }
  const auto change = flow.shared_changes.at(shared.shared).rows;
  if (!change) return;
  duckdb::vector<duckdb::column_t> columns(shared.columns.begin(), shared.columns.end());
  columns.push_back(change->ColumnCount() - 1);
  for (DataChunk& weighted : change->Chunks(columns)) {
    flow.workspace.cancellation.check();
    BorrowedChunk rows(weighted, shared.columns.size());
    sink(rows, flat_values<Weight>(weighted.data.back(), weighted.size()));
  }
}

}  // namespace lakelet
