// UNNEST, table functions and PIVOT's last step: one row in, any number out.
//
// Rule:  Δ f(A) = f(inserted(A)) − f(deleted(A))
// State: none.
// Cost:  DuckDB's, on the changed rows.
#include "columnar/row_encoder.h"
#include "dataflow/subplan.h"

namespace lakelet {

void run_operator(Dataflow& flow, const Node& node, const RowwiseNode& rowwise, const ChangeSink& sink) {
  const auto expand = [&](const std::vector<LeafRows*>& leaves, Weight sign) {
    const std::vector<Weight> weights(chunk_rows, sign);
    run_subplan(flow, rowwise.subplan, leaves, [&](DataChunk& rows) {
      BorrowedChunk values(rows, node.types.size());
      sink(values, weights.data());
    });
  };
  if (node.inputs.empty()) {
    if (flow.first_build) expand({}, 1);
    return;
  }

  std::optional<LeafRows> inserted;
  std::optional<LeafRows> deleted;
  ByteBuffer bytes;
  flow.run(node.inputs[0], [&](DataChunk& rows, const Weight* weights) {
    const RowEncoder encoder(rows, rows.ColumnCount(), Equality::exact);
    for (idx_t row = 0; row < rows.size(); ++row) {
      std::optional<LeafRows>& leaf = weights[row] > 0 ? inserted : deleted;
      if (!leaf) leaf.emplace(flow.workspace, node.inputs[0].types);
      bytes.clear();
      encoder.encode(row, bytes);
      leaf->add(bytes.view(), {}, std::abs(weights[row]));
    }
  });
  if (deleted) expand({&*deleted}, -1);
  if (inserted) expand({&*inserted}, 1);
}

}  // namespace lakelet
