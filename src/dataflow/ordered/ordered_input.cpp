#include "dataflow/ordered/ordered_input.h"

#include "dataflow/state/sweeper.h"

namespace lakelet {
namespace {

/// A sweep retires rows and leaves their nodes, which no search can need any more. Once those are most of the nodes,
/// building the trees again costs less than the sweeps did.
bool is_mostly_retired(const Dataflow& flow, const KeyedInput& rows, const Index& nodes, const TreeShape& shape) {
  constexpr std::uint64_t most_excess = 8;
  return flow.sweeper != nullptr && flow.sweeper->covers(rows.state()) &&
         entries_in(nodes) * shape.node_load(flow.workspace.tuning, 1) > most_excess * entries_in(rows.old_runs());
}

}  // namespace

OrderedInput::OrderedInput(Dataflow& flow, const KeyedInput& rows, std::size_t tree_state, const TreeShape& shape) {
  Index nodes = flow.state[tree_state];
  before_.emplace(flow, rows.old_runs(), nodes);
  if (rows.changed()) {
    Index change{rows.change_run()};
    if (is_mostly_retired(flow, rows, nodes, shape)) {
      nodes = flow.state[tree_state] = {};
      change = rows.new_runs();
    }
    TreeReader reader(flow, rows.new_runs(), nodes);
    if (const RunPtr run = update_trees(flow.workspace, shape, reader, change, rows.key_size())) {
      flow.store(tree_state, MergeRule::latest, run);
      nodes.push_back(run);
    }
  }
  after_.emplace(flow, rows.new_runs(), nodes);
}

}  // namespace lakelet
