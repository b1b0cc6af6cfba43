// Turns a count into copies, for INTERSECT and EXCEPT.
//
// Rule:  a row's weight is multiplied by its last column. A row whose count is not above 0 is dropped.
// State: none.
// Cost:  each changed row.
#include "dataflow/dataflow.h"

namespace lakelet {

void run_operator(Dataflow& flow, const Node& node, const RepeatNode& /*repeat*/, const ChangeSink& sink) {
  std::vector<Weight> repeated;
  flow.run(node.inputs[0], [&](DataChunk& rows, const Weight* weights) {
    const Weight* counts = flat_values<Weight>(rows.data.back(), rows.size());
    SelectionVector kept(rows.size());
    repeated.clear();
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (counts[row] <= 0) continue;
      kept.set_index(repeated.size(), row);
      repeated.push_back(multiply_weights(weights[row], counts[row]));
    }
    if (repeated.empty()) return;
    BorrowedChunk values(rows, rows.ColumnCount() - 1);
    values.Slice(kept, repeated.size());
    sink(values, repeated.data());
  });
}

}  // namespace lakelet
