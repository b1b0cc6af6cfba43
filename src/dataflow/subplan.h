// Has DuckDB run a subplan over rows that an operator gathers, and replaces stored results by its new ones.
#pragma once

#include "dataflow/state/keyed_input.h"
#include "index/sorter.h"

namespace lakelet {

/// The input rows of one leaf of a subplan. They wait in DuckDB's buffers, which spill.
class LeafRows {
 public:
  LeafRows(Workspace& workspace, const Types& types);

  /// The row is `left` followed by `right`.
  void add(ByteView left, ByteView right, Weight copies);
  ColumnDataCollection& finish();

 private:
  Cancellation& cancellation_;
  /// DuckDB has no rows without columns, so those get a NULL.
  Bytes filler_;
  ColumnDataCollection rows_;
  RowBuffer buffer_;
};

void run_subplan(Dataflow& flow, const Subplan& subplan, const std::vector<LeafRows*>& leaves,
                 const std::function<void(DataChunk&)>& visit);

/// An operator's stored output. A recomputed part retracts the rows that were stored for it, never ones computed again,
/// since ties may fall differently.
class StoredResults {
 public:
  /// The first `compared` columns are encoded as SQL compares them.
  StoredResults(Dataflow& flow, std::size_t state, std::size_t compared)
      : flow_(flow),
        state_(state),
        compared_(compared),
        stored_(flow.workspace, flow.state[state], MergeRule::sum),
        difference_(flow.workspace, MergeRule::sum) {}

  /// Deletes the stored results from `first` to `last`, with the bounds of IndexCursor::scan.
  void retract(ByteView first, ByteView last);
  /// Adds what the subplan gives, stores the difference and passes it on.
  void replace(const Subplan& subplan, const std::vector<LeafRows*>& leaves, const Types& types,
               const ChangeSink& sink);

 private:
  Dataflow& flow_;
  std::size_t state_;
  std::size_t compared_;
  IndexCursor stored_;
  Sorter difference_;
};

}  // namespace lakelet
