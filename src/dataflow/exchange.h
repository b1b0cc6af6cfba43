// Takes rows from the tasks of one stage of a sharded view to those of a later one.
//
// Rule:  each sender writes one run, ordered by receiver. A receiver merges its range of all those runs.
// State: none. The runs are gone after the refresh.
// Cost:  a sort of the changed rows.
#pragma once

#include <set>

#include "dataflow/dataflow.h"

namespace lakelet {

/// The rows that tasks have sent to later stages.
struct ExchangedRows {
  /// Where the runs are written. Temporary files will do, unless a task runs in another process.
  Extents& extents;
  /// For each exchange, one run from each sender that had rows.
  std::vector<Index> runs;
};

/// Writes the first `columns` columns of `rows` as a run, null if empty, and adds the receiving shards to `reached`.
RunPtr send_rows(Dataflow& flow, const ChangeReader& rows, std::size_t columns, const ExchangeNode& exchange,
                 std::set<std::size_t>& reached);
void receive_rows(Dataflow& flow, const Types& types, const ExchangeNode& exchange, const ChangeSink& sink);

}  // namespace lakelet
