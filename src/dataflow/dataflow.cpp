#include "dataflow/dataflow.h"

namespace lakelet {

void Dataflow::run(const Node& node, const ChangeSink& sink) {
  std::visit(Overloaded{
                 [&](const ScanNode& scan) {
                   read_input(scan, [&](DataChunk& rows, const Weight* weights) {
                     rows_read += rows.size();
                     sink(rows, weights);
                   });
                 },
                 [&](const FixedScanNode& scan) {
                   if (!first_build) return;
                   const std::vector<Weight> weights(chunk_rows, 1);
                   const BufferedRows result = connection.execute(SqlText{scan.query});
                   for (DataChunk& rows : result.rows->Chunks()) {
                     rows_read += rows.size();
                     BorrowedChunk values(rows, node.types.size());
                     sink(values, weights.data());
                   }
                 },
                 [&](const ConstantNode& constant) {
                   BorrowedChunk row(1);
                   const Weight weight = 1;
                   if (first_build && constant.has_row) sink(row, &weight);
                 },
                 [&](const UnionNode&) {
                   for (const Node& input : node.inputs) run(input, sink);
                 },
                 [&](const FeedNode& feed) { read_feed(feed.feed, sink); },
                 [&](const auto& operation) { run_operator(*this, node, operation, sink); },
             },
             node.operation);
}

}  // namespace lakelet
