// A subplan with several uses, such as a CTE.
//
// Rule:  its change is computed at the first use, and given again at each later one.
// State: none of its own. The change waits in DuckDB's buffers, which spill.
// Cost:  a copy of the change for each use.
#include "dataflow/dataflow.h"

namespace lakelet {

void run_operator(Dataflow& flow, const Node& /*node*/, const SharedNode& shared, const ChangeSink& sink) {
  const ChangeReader compute = [&](const ChangeSink& buffer) { flow.run(flow.plan.shared[shared.shared], buffer); };
  if (!flow.shared_changes.contains(shared.shared))
    flow.shared_changes.emplace(shared.shared, BufferedChange(flow.workspace, compute));
  flow.shared_changes.at(shared.shared).replay(flow.workspace.cancellation, shared.columns, sink);
}

}  // namespace lakelet
