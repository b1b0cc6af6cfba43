// Computes the change to a view's table, by running its plan or its whole query. A plain refresh and each task of a
// sharded one do so in the same way.
#pragma once

#include "dataflow/dataflow.h"
#include "lakelet/report.h"
#include "views/view_inputs.h"

namespace lakelet {

/// Sets up one run of `plan`, which updates `state` in place. With a `share`, it reads only that part of the inputs.
Dataflow make_dataflow(Connection& connection, const Plan& plan, const InputChanges& inputs, std::vector<Index>& state,
                       FragmentShare* share = nullptr);

/// How far the operators have come. The tasks of a sharded view share one.
struct OutputProgress {
  /// The rows that the plan has given with a weight above zero, and below.
  std::atomic<std::uint64_t> added = 0;
  std::atomic<std::uint64_t> retracted = 0;
  /// About how many of the retracted rows no added row cancels, in the runs that have ended.
  std::atomic<std::uint64_t> deleted = 0;
  /// How many runs of the plan have yet to give their last row. At 0, only the view's table is left to write.
  std::atomic<std::size_t> unfinished_runs = 1;
};

/// Runs the whole plan. A build's output replaces the rows that `old_rows` gives with their ids, or else all rows.
/// `progress` may be null.
Change run_plan(Dataflow& flow, WriteTarget view, OutputProgress* progress, const ChangeReader& old_rows = nullptr);
/// Has DuckDB run the query, whose result replaces all rows.
Change run_query(Connection& connection, const SqlText& query, WriteTarget view);

/// Adds the change to the session's transaction and to the view's report.
void apply_view_change(Session& session, Change change, ViewReport& report);

}  // namespace lakelet
