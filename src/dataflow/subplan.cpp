#include "dataflow/subplan.h"

#include <duckdb/planner/operator/logical_column_data_get.hpp>

#include "base/errors.h"
#include "columnar/row_encoder.h"
#include "plan/stored_plan.h"
#include "query/view_semantics.h"

namespace lakelet {
namespace {

void attach_leaves(LogicalOperator& plan, const Subplan& subplan, const std::vector<LeafRows*>& leaves) {
  for (const auto& child : plan.children) attach_leaves(*child, subplan, leaves);
  if (plan.type != duckdb::LogicalOperatorType::LOGICAL_CHUNK_GET) return;
  auto& leaf = plan.Cast<duckdb::LogicalColumnDataGet>();
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (subplan.leaves[i] != leaf.table_index) continue;
    ColumnDataCollection& rows = leaves[i]->finish();
    leaf.collection = rows;
    leaf.SetEstimatedCardinality(rows.Count());
  }
}

}  // namespace

LeafRows::LeafRows(Workspace& workspace, const Types& types)
    : cancellation_(workspace.cancellation),
      filler_(types.empty() ? 1 : 0, static_cast<char>(value_tag::null)),
      rows_(workspace.context, types.empty() ? Types{LogicalType::BOOLEAN} : types),
      buffer_(rows_.Types()) {}

void LeafRows::add(ByteView left, ByteView right, Weight copies) {
  invariant(copies >= 0, "an operator's input loses only rows that it had");
  for (; copies > 0; --copies) {
    buffer_.add(left, filler_.empty() ? right : filler_);
    if (buffer_.full()) finish();
  }
}

ColumnDataCollection& LeafRows::finish() {
  cancellation_.check();
  if (buffer_.size() != 0) rows_.Append(buffer_.decode());
  return rows_;
}

void run_subplan(Dataflow& flow, const Subplan& subplan, const std::vector<LeafRows*>& leaves,
                 const std::function<void(DataChunk&)>& visit) {
  auto plan = read_subplan(flow.connection.context(), subplan);
  attach_leaves(*plan, subplan, leaves);
  apply_view_semantics(*plan);
  const BufferedRows result = flow.connection.execute(std::move(plan));
  for (DataChunk& rows : result.rows->Chunks()) {
    if (rows.size() != 0) visit(rows);
  }
}

void StoredResults::retract(ByteView first, ByteView last) {
  for (stored_.scan(first, last); stored_.valid(); stored_.next()) {
    difference_.add({stored_.entry().key, {}, -stored_.entry().weight});
  }
}

void StoredResults::replace(const Subplan& subplan, const std::vector<LeafRows*>& leaves, const Types& types,
                            const ChangeSink& sink) {
  ByteBuffer bytes;
  run_subplan(flow_, subplan, leaves, [&](DataChunk& rows) {
    RowEncoder encoder(rows, compared_, Equality::sql);
    for (idx_t i = compared_; i < types.size(); ++i) encoder.add(rows, i, Equality::exact);
    for (idx_t row = 0; row < rows.size(); ++row) {
      bytes.clear();
      encoder.encode(row, bytes);
      difference_.add({bytes.view(), {}, 1});
    }
  });
  flow_.rows_read += stored_.entries_read();
  KeyedInput results(flow_, difference_.write_run(), state_, 0);
  emit_runs(flow_.workspace, {results.change_run()}, types, sink);
}

}  // namespace lakelet
