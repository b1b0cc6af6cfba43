#include "pipeline/shard_task.h"

#include "base/stopwatch.h"
#include "pipeline/view_planning.h"
#include "plan/exchanges.h"
#include "table/row_difference.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// For a build: the rows of the view that this task would give again, if nothing had changed.
void replace_own_rows(Dataflow& flow, const TableVersion& table, RowDifference& difference) {
  if (flow.plan.output_key.empty()) {
    difference.replace_all();
    return;
  }
  scan_table(flow.workspace, table, {.fields = table.schema->fields}, [&](DataChunk& rows) {
    std::vector<duckdb::sel_t> own = rows_of_shard(rows, flow.plan.output_key, flow.shard);
    BorrowedChunk selected(rows, rows.ColumnCount());
    selected.Slice(duckdb::SelectionVector(own.data()), own.size());
    if (!own.empty()) difference.replace(selected);
  });
}

Change write_view(Dataflow& flow, WriteTarget target) {
  ChangeWriter writer(flow.workspace, std::move(target));
  RowDifference difference(flow.workspace, writer);
  if (flow.first_build) replace_own_rows(flow, *writer.target().table, difference);
  flow.run(flow.plan.root, [&](DataChunk& rows, const Weight* weights) { difference.add(rows, weights); });
  difference.finish();
  return writer.finish();
}

}  // namespace

std::vector<Index> ShardedWork::state_of(std::size_t number) const {
  if (stage == ShardStage::read) return {};
  const auto own = std::span(state).subspan(first_index(number), plan.state_count);
  return {own.begin(), own.end()};
}

std::vector<const Node*> ShardedWork::outgoing() const {
  std::vector<const Node*> nodes = exchanges_of(plan);
  std::erase_if(nodes, [&](const Node* node) { return std::get<ExchangeNode>(node->operation).from != stage; });
  return nodes;
}

TaskOutcome run_shard_task(Session& session, const ShardedWork& work, std::size_t number) {
  const Stopwatch stopwatch;
  TaskOutcome outcome{work.state_of(number), std::vector<Index>(work.exchanged.runs.size())};
  // A connection runs one subplan at a time.
  Connection connection(session, Connection::Scope::lake);
  use_settings_of(work.definition.settings, work.now, connection);
  FragmentShare share(number, work.readers);
  const auto open_input = [&](const ScanNode& scan) {
    return work.inputs.open(session.workspace(), scan, work.stage == ShardStage::read ? &share : nullptr);
  };
  Dataflow flow{work.plan,          session.workspace(),    connection,   open_input,
                work.inputs.rows(), work.inputs.is_build(), outcome.state};
  flow.shard = {number, work.shards()};
  flow.exchanged = &work.exchanged;
  for (const Node* node : work.outgoing()) {
    RunPtr run = send_rows(flow, *node, outcome.reached_shards);
    if (run) outcome.sent[std::get<ExchangeNode>(node->operation).exchange] = {std::move(run)};
  }
  if (work.writes_view()) outcome.change = write_view(flow, session.transaction().write_target(work.view));
  outcome.rows_read = flow.rows_read;
  outcome.seconds = stopwatch.seconds();
  return outcome;
}

}  // namespace lakelet
