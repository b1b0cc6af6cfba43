// Runs a plan once: changes of the inputs go in, the change of the view comes out, and the state moves on.
// It writes objects and publishes nothing. Operators push chunks to each other, so nothing is held whole in memory.
#pragma once

#include "columnar/weights.h"
#include "columnar/workspace.h"
#include "index/run.h"
#include "plan/plan.h"

namespace lakelet {

struct Dataflow {
  Workspace& workspace;
  /// Gives the change of an input.
  std::function<void(const ScanNode& scan, const ChangeSink& sink)> read_input;
  /// Whether the state is empty and each input's change is all its rows.
  bool first_build = false;
  /// Each operator replaces its own indexes.
  std::vector<Index> state;
  /// From inputs and state alike.
  std::uint64_t rows_read = 0;

  /// Gives `sink` the change of the node's rows. No chunk is empty. A row may come several times with weights that
  /// cancel, but never one that is in neither the old result nor the new.
  void run(const Node& node, const ChangeSink& sink);
};

void run_filter(Dataflow& flow, const Node& node, const FilterNode& filter, const ChangeSink& sink);
void run_project(Dataflow& flow, const Node& node, const ProjectNode& project, const ChangeSink& sink);
void run_join(Dataflow& flow, const Node& node, const JoinNode& join, const ChangeSink& sink);
void run_aggregate(Dataflow& flow, const Node& node, const AggregateNode& aggregate, const ChangeSink& sink);

}  // namespace lakelet
