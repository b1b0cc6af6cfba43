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
    ShardChooser chooser(rows, own.key, flow.shard.count);
    std::vector<duckdb::sel_t> numbers;
    own_weights.clear();
    for (duckdb::sel_t row = 0; row < rows.size(); ++row) {
      if (chooser.shard_of(row) != flow.shard.number) continue;
      numbers.push_back(row);
      own_weights.push_back(weights[row]);
    }
    if (numbers.empty()) return;
    BorrowedChunk selected(rows, rows.ColumnCount());
    selected.Slice(SelectionVector(numbers.data()), numbers.size());
    sink(selected, own_weights.data());
  });
}

}  // namespace lakelet
