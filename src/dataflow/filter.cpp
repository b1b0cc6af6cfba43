// Filter.
//
// Rule:  Δ(σ A) = σ(ΔA)
// State: none.
// Cost:  the predicate on each changed row.
#include "columnar/expressions/unused_values.h"
#include "dataflow/dataflow.h"

namespace lakelet {

void run_operator(Dataflow& flow, const Node& node, const FilterNode& filter, const ChangeSink& sink) {
  // Set up on the first chunk: in most refreshes, most operators get none.
  ExpressionPtr predicate;
  std::optional<duckdb::ExpressionExecutor> executor;
  std::vector<Weight> passed_weights;
  flow.run(node.inputs[0], [&](DataChunk& rows, const Weight* weights) {
    if (!executor) {
      predicate = skipping_unused_values(*filter.predicate);
      executor.emplace(flow.workspace.context, *predicate);
    }
    SelectionVector passed(rows.size());
    const idx_t count = executor->SelectExpression(rows, passed);
    if (count == 0) return;
    if (count == rows.size()) {
      sink(rows, weights);
      return;
    }
    passed_weights.resize(count);
    for (idx_t i = 0; i < count; ++i) passed_weights[i] = weights[passed[i]];
    BorrowedChunk selected(rows, rows.ColumnCount());
    selected.Slice(passed, count);
    sink(selected, passed_weights.data());
  });
}

}  // namespace lakelet
