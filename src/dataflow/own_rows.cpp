// Of rows that every shard has computed, those of one shard.
//
// Rule:  a filter on the hash of the key.
// State: none.
// Cost:  a hash of each changed row, in every shard.
#include "dataflow/dataflow.h"

namespace lakelet {

void run_operator(Dataflow& flow, const Node& node, const OwnRowsNode& own, const ChangeSink& sink) {
  std::vector<Weight> own_weights;
  flow.run(node.inputs[0], [&](DataChunk& rows, const Weight* weights) {
    std::vector<duckdb::sel_t> numbers = rows_of_shard(rows, own.key, flow.shard);
    if (numbers.empty()) return;
    own_weights.clear();
    for (const duckdb::sel_t row : numbers) own_weights.push_back(weights[row]);
    BorrowedChunk selected(rows, rows.ColumnCount());
    selected.Slice(duckdb::SelectionVector(numbers.data()), numbers.size());
    sink(selected, own_weights.data());
  });
}

}  // namespace lakelet
