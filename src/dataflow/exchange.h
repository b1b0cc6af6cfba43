// Takes rows from the tasks of one stage of a sharded view to those of a later one.
//
// Rule:  each sender writes one run, ordered by receiver. A receiver merges its range of all those runs.
// State: none. The runs are gone after the refresh.
// Cost:  a sort of the changed rows.
#pragma once

#include <set>

#include "dataflow/dataflow.h"

namespace lakelet {

/// The rows that are on their way.
struct Exchanged {
  /// Temporary files will do, unless a task runs in another process.
  Extents& extents;
  /// By exchange, a run from each sender that had rows.
  std::vector<Index> runs;
};

/// Gives the run of the first `columns` columns of `rows`, or null. It notes the shards that get any.
RunPtr send_rows(Dataflow& flow, const ChangeReader& rows, std::size_t columns, const ExchangeNode& exchange,
                 std::set<std::size_t>& reached);
void receive_rows(Dataflow& flow, const Types& types, const ExchangeNode& exchange, const ChangeSink& sink);

}  // namespace lakelet
