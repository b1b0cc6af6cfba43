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
