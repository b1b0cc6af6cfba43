#include "dataflow/dataflow.h"

#include "dataflow/sweeper.h"
#include "index/merging.h"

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

void Dataflow::store(std::size_t index, MergeRule rule, RunPtr run) {
  if (sweeper != nullptr && sweeper->covers(index)) {
    sweeper->add_run(index, state[index], std::move(run));
  } else {
    add_run(workspace, state[index], rule, std::move(run));
  }
}

}  // namespace lakelet
