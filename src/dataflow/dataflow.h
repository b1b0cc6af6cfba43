// Runs a plan once: changes of the inputs go in, the change of the view comes out, and the state moves on.
// It writes objects and publishes nothing. Operators push chunks to each other, so nothing is held whole in memory.
#pragma once

#include "columnar/weights.h"
#include "columnar/workspace.h"
#include "dataflow/buffered_change.h"
#include "dataflow/shard.h"
#include "index/run.h"
#include "plan/plan.h"
#include "query/connection.h"
#include "table/net_change.h"

namespace lakelet {

class FetchedSides;
class StateMerges;
class Sweeper;
struct ExchangedRows;

struct Dataflow {
  const Plan& plan;
  Workspace& workspace;
  /// Runs the subplans that operators leave to DuckDB.
  Connection& connection;
  /// Opens the change of an input. It is thread-safe, and in a first build several threads may share its reader.
  std::function<ChangeReader(const ScanNode& scan)> open_input;
  /// About how many rows each input's change has.
  std::vector<std::uint64_t> input_rows;
  /// Whether the state is empty and each input's change is all its rows.
  bool first_build = false;
  /// The view's indexes. Each operator replaces its own.
  std::vector<Index>& state;
  /// Set if some sides of joins keep no rows.
  FetchedSides* fetched = nullptr;
  /// Set if the dataflow changes nothing, but gives the new rows that come from some rows of this scan.
  const ScanNode* fetched_scan = nullptr;
  /// Whether no input's change retracts a row.
  bool only_inserts = false;
  /// Set if some of the state is retired as time goes on.
  Sweeper* sweeper = nullptr;
  /// Merges state beside the operators. If it is null, `store` merges at once.
  StateMerges* merges = nullptr;
  /// Only a task of a sharded view sets its shard and the rows that are exchanged.
  Shard shard{};
  const ExchangedRows* exchanged = nullptr;
  /// Counts the rows read from inputs and from state.
  std::uint64_t rows_read = 0;
  /// The changes of the shared subplans that have run.
  std::map<std::size_t, BufferedChange> shared_changes{};
  /// Gives this round's change of a feed. It is set only within a recursion.
  std::function<void(std::size_t feed, const ChangeSink& sink)> read_feed{};

  /// Gives `sink` the change of the node's rows. No chunk is empty. A row may come several times with weights that
  /// cancel, but never one that is in neither the old result nor the new. An operator always runs all its inputs.
  void run(const Node& node, const ChangeSink& sink);
  /// Runs the whole plan, and completes the state.
  void run_root(const ChangeSink& sink);

  /// About how many changed rows go into the node.
  std::uint64_t rows_into(const Node& node) const;
  /// Makes a dataflow that runs a stateless node on another thread. It counts its own `rows_read`.
  Dataflow for_other_thread() const {
    return {plan, workspace, connection, open_input, input_rows, first_build, state, fetched};
  }
  /// Calls `lane` on each thread with a reader of a part of the node's change. Returns false unless the node streams
  /// a large table past nothing but filters, projections and rows in memory.
  bool try_run_in_parallel(const Node& node, const std::function<void(const ChangeReader&)>& lane);

  /// Adds a run, which may be null, to an index of the state.
  void store(std::size_t index, MergeRule rule, RunPtr run);

 private:
  const ScanNode* streamed_scan(const Node& node);
};

void run_operator(Dataflow& flow, const Node& node, const ClockNode& clock, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const SharedNode& shared, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const FilterNode& filter, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const ProjectNode& project, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const RepeatNode& repeat, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const JoinNode& join, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const RangeJoinNode& join, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const NearestNode& nearest, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const ThresholdNode& threshold, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const AggregateNode& aggregate, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const TopNode& top, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const WindowNode& window, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const QuantileNode& quantiles, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const RowwiseNode& rowwise, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const RegroupNode& regroup, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const NeighboursNode& window, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const RecursionNode& recursion, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const ExchangeNode& exchange, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const OwnRowsNode& own, const ChangeSink& sink);
void run_operator(Dataflow& flow, const Node& node, const SubtotalNode& subtotal, const ChangeSink& sink);

}  // namespace lakelet
