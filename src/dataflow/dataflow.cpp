#include "dataflow/dataflow.h"

#include "dataflow/state/fetched_sides.h"
#include "dataflow/state/state_merges.h"
#include "dataflow/state/sweeper.h"
#include "index/merging.h"

namespace lakelet {

void Dataflow::run(const Node& node, const ChangeSink& sink) {
  std::visit(Overloaded{
                 [&](const ScanNode& scan) {
                   open_input(scan)([&](DataChunk& rows, const Weight* weights) {
                     rows_read += rows.size();
                     sink(rows, weights);
                   });
                 },
                 [&](const FixedScanNode& scan) {
                   if (!first_build) return;
                   const std::vector<Weight> weights(chunk_rows, 1);
                   const BufferedRows result = connection.execute(SqlText{scan.query});
                   for (DataChunk& rows : result.rows->Chunks()) {
                     // An empty result is one empty chunk, and operators take none.
                     if (rows.size() == 0) continue;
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

void Dataflow::run_root(const ChangeSink& sink) {
  StateMerges beside(workspace, state);
  merges = &beside;
  run(plan.root, sink);
  merges = nullptr;
  beside.finish();
}

std::uint64_t Dataflow::rows_into(const Node& node) const {
  if (const auto* scan = std::get_if<ScanNode>(&node.operation)) return input_rows[scan->input];
  std::uint64_t rows = 0;
  for (const Node& input : node.inputs) rows += rows_into(input);
  return rows;
}

/// Returns null unless any thread can run the node on any of the scan's rows. It builds the small sides of its joins.
const ScanNode* Dataflow::streamed_scan(const Node& node) {
  if (std::holds_alternative<FilterNode>(node.operation) || std::holds_alternative<ProjectNode>(node.operation))
    return streamed_scan(node.inputs[0]);
  const FetchedSides::Side* side = fetched != nullptr ? fetched->streamed_side(node) : nullptr;
  if (side == nullptr) return std::get_if<ScanNode>(&node.operation);
  const ScanNode* scan = streamed_scan(node.inputs[side->side]);
  return scan != nullptr && fetched->build_other_side(*this, *side).hashed ? scan : nullptr;
}

bool Dataflow::try_run_in_parallel(const Node& node, const std::function<void(const ChangeReader&)>& lane) {
  const bool is_large = first_build && rows_into(node) >= 2 * workspace.tuning.row_group_rows;
  const ScanNode* scan = is_large && workspace.threads.count() > 1 ? streamed_scan(node) : nullptr;
  if (scan == nullptr) return false;
  const ChangeReader shared = open_input(*scan);
  std::atomic<std::uint64_t> rows = 0;
  workspace.threads.for_each(workspace.threads.count(), workspace.cancellation, [&](std::size_t /*number*/) {
    Dataflow own = for_other_thread();
    own.open_input = [&](const ScanNode& /*scan*/) { return ChangeReader(shared); };
    lane([&](const ChangeSink& sink) { own.run(node, sink); });
    rows += own.rows_read;
  });
  rows_read += rows;
  return true;
}

void Dataflow::store(std::size_t index, MergeRule rule, RunPtr run) {
  if (sweeper != nullptr && sweeper->covers(index)) {
    sweeper->add_run(index, state[index], std::move(run));
  } else if (merges != nullptr) {
    merges->add_run(index, rule, std::move(run));
  } else {
    add_run(workspace, state[index], rule, std::move(run));
  }
}

}  // namespace lakelet
