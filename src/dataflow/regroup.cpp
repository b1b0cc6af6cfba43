// Any aggregate or window that has no rule of its own.
//
// Rule:  DuckDB recomputes the groups that changed, all in one query. Their stored results are deleted and the new
//        ones inserted, where they differ.
// State: all rows, and all results, ordered by group.
// Cost:  the rows of the changed groups.
#include "dataflow/subplan.h"

namespace lakelet {

void run_operator(Dataflow& flow, const Node& node, const RegroupNode& regroup, const ChangeSink& sink) {
  std::deque<KeyedInput> inputs;
  std::vector<KeyedInput*> all_inputs;
  for (const Node& input : node.inputs) {
    all_inputs.push_back(
        &inputs.emplace_back(flow, input, regroup.state + all_inputs.size(), RowOrder::by_group(regroup.groups)));
  }
  // A single group has a result even when it has no rows.
  const bool is_due = flow.first_build && regroup.groups == 0;
  if (!is_due && std::ranges::none_of(inputs, &KeyedInput::changed)) return;

  std::deque<LeafRows> leaves;
  std::vector<LeafRows*> all_leaves;
  std::vector<IndexCursor*> cursors;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    all_leaves.push_back(&leaves.emplace_back(flow.workspace, node.inputs[i].types));
    cursors.push_back(&inputs[i].after());
  }
  StoredResults results(flow, regroup.state + inputs.size(), regroup.groups);
  for_each_changed_key(all_inputs, [&](ByteView key) {
    results.retract(key, key);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      IndexCursor& rows = *cursors[i];
      for (rows.scan_key(key); rows.valid(); rows.next()) leaves[i].add(rows.entry().key, {}, rows.entry().weight);
    }
  });
  results.replace(regroup.subplan, all_leaves, node.types, sink);
}

}  // namespace lakelet
