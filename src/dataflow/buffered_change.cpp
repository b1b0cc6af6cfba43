#include "dataflow/buffered_change.h"

namespace lakelet {

BufferedChange::BufferedChange(Workspace& workspace, const ChangeReader& read) {
  read([&](DataChunk& rows, const Weight* weights) {
    BorrowedChunk weighted(rows, rows.ColumnCount());
    std::copy_n(weights, rows.size(), FlatVector::GetData<Weight>(weighted.data.emplace_back(LogicalType::BIGINT)));
    // The buffers are the instance's, since the connection that fills them may end before their last reader.
    if (!rows_)
      rows_ = std::make_shared<ColumnDataCollection>(workspace.context.db->GetBufferManager(), weighted.GetTypes());
    rows_->Append(weighted);
  });
}

void BufferedChange::replay(Cancellation& cancellation, const std::vector<idx_t>& columns,
                            const ChangeSink& sink) const {
  if (!rows_) return;
  duckdb::vector<duckdb::column_t> scanned(columns.begin(), columns.end());
  scanned.push_back(rows_->ColumnCount() - 1);
  for (DataChunk& weighted : rows_->Chunks(scanned)) {
    cancellation.check();
    BorrowedChunk rows(weighted, columns.size());
    sink(rows, flat_values<Weight>(weighted.data.back(), weighted.size()));
  }
}

}  // namespace lakelet
