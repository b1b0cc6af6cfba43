// A change that is computed once and given several times. It waits in DuckDB's buffers, which spill.
#pragma once

#include "columnar/duckdb.h"
#include "table/net_change.h"

namespace lakelet {

/// It must not outlive its DuckDB instance.
class BufferedChange {
 public:
  BufferedChange(Workspace& workspace, const ChangeReader& read);

  /// Gives those columns of the change. Several threads may call it at once.
  void replay(Cancellation& cancellation, const std::vector<idx_t>& columns, const ChangeSink& sink) const;

 private:
  /// Each row is followed by its weight. It is null if the change is empty.
  std::shared_ptr<ColumnDataCollection> rows_;
};

}  // namespace lakelet
