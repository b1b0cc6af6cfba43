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
                 [&](const FilterNode& filter) { run_filter(*this, node, filter, sink); },
                 [&](const ProjectNode& project) { run_project(*this, node, project, sink); },
                 [&](const JoinNode& join) { run_join(*this, node, join, sink); },
                 [&](const AggregateNode& aggregate) { run_aggregate(*this, node, aggregate, sink); },
             },
             node.operation);
}

}  // namespace lakelet
