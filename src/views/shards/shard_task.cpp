#include "views/shards/shard_task.h"

#include "base/stopwatch.h"
#include "plan/sharding/exchanges.h"
#include "table/table_scan.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

/// Takes the view's rows, with their ids, to the shards that would give them again if nothing had changed.
ExchangeNode old_rows_exchange(const Dataflow& flow) {
  return {flow.exchanged->runs.size() - 1, ShardStage::read, flow.plan.output_key};
}

RunPtr send_old_rows(Dataflow& flow, const TableVersion& table, FragmentShare& share, std::set<std::size_t>& reached) {
  const std::vector<Weight> weights(chunk_rows, 1);
  TableScan scan(flow.workspace, share.take(table.fragments), table.edits, {.fields = table.schema->fields});
  const auto read = [&](const ChangeSink& sink) {
    scan.for_each([&](DataChunk& rows) { sink(rows, weights.data()); });
  };
  return send_rows(flow, read, table.schema->fields.size() + 1, old_rows_exchange(flow), reached);
}

Change write_view(Dataflow& flow, const ShardedWork& work, const WriteTarget& view) {
  const ChangeReader old_rows = [&](const ChangeSink& sink) {
    receive_rows(flow, types_of(with_row_id(view.table->schema->fields)), old_rows_exchange(flow), sink);
  };
  return run_plan(flow, view, work.progress, work.routes_old_rows() ? old_rows : nullptr);
}

void send(Dataflow& flow, const Node& node, TaskOutcome& outcome) {
  const auto& exchange = std::get<ExchangeNode>(node.operation);
  const auto read = [&](const ChangeSink& sink) { flow.run(node.inputs[0], sink); };
  if (RunPtr run = send_rows(flow, read, node.types.size(), exchange, outcome.reached_shards)) {
    outcome.sent[exchange.exchange] = {run};
  }
}

/// Reads the inputs' whole changes, where the rest of its task reads a share.
void send_broadcasts(Dataflow& task, const ShardedWork& work, TaskOutcome& outcome) {
  ExchangedRows exchanged = work.exchanged;
  Dataflow flow = make_dataflow(task.connection, work.plan, work.inputs, task.state);
  flow.exchanged = &exchanged;
  for (const Node* node : broadcasts_of(work.plan)) {
    send(flow, *node, outcome);
    exchanged.runs = outcome.sent;
  }
  task.rows_read += flow.rows_read;
}

}  // namespace

std::vector<Index> ShardedWork::state_of(std::size_t number) const {
  if (stage == ShardStage::read && number != 0) return {};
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
  apply_view_settings(work.definition.settings, work.now, connection);
  FragmentShare share(number, work.readers);
  Dataflow flow = make_dataflow(connection, work.plan, work.inputs, outcome.state,
                                work.stage == ShardStage::read ? &share : nullptr);
  flow.shard = {number, work.shards()};
  flow.exchanged = &work.exchanged;
  for (const Node* node : work.outgoing()) {
    if (!is_broadcast(*node)) send(flow, *node, outcome);
  }
  if (work.stage == ShardStage::read && number == 0) send_broadcasts(flow, work, outcome);
  if (work.stage == ShardStage::read && work.routes_old_rows()) {
    const TableVersion& table = *session.snapshot().at(work.view).table;
    if (RunPtr run = send_old_rows(flow, table, share, outcome.reached_shards)) outcome.sent.back() = {run};
  }
  if (work.writes_view()) outcome.change = write_view(flow, work, session.transaction().write_target(work.view));
  outcome.rows_read = flow.rows_read;
  outcome.seconds = stopwatch.seconds();
  return outcome;
}

}  // namespace lakelet
