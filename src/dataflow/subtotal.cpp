// A task's part of an aggregate whose groups span shards.
//
// Rule:  totals are linear, so the change of a group's totals is the sum of its changes in all tasks.
// State: none. The aggregate in the last stage has it.
// Cost:  the changed rows. It gives one row for each changed group.
#include "dataflow/state/totals.h"

namespace lakelet {

void run_operator(Dataflow& flow, const Node& node, const SubtotalNode& subtotal, const ChangeSink& sink) {
  const TotalsLayout layout(subtotal.aggregate, node.inputs[0].types);
  ChangedTotals change(flow, layout);
  if (!change.add_rows(node.inputs[0])) return;

  OwnedChunk rows(node.types);
  const std::vector<Weight> weights(chunk_rows, 1);
  std::optional<Bytes> group;
  Totals totals(layout);
  ByteBuffer written;
  const auto add_row = [&] {
    written.clear();
    totals.write(written);
    totals.clear();
    for (const idx_t column : {0, 1}) {
      const ByteView bytes = column == 0 ? ByteView(*group) : written.view();
      FlatVector::GetData<string_t>(rows.data[column])[rows.size()] =
          duckdb::StringVector::AddStringOrBlob(rows.data[column], bytes.data(), bytes.size());
    }
    rows.SetCardinality(rows.size() + 1);
  };
  change.drain([&](ByteView key, ByteView part) {
    if (group && key != *group) add_row();
    if (rows.size() == chunk_rows) {
      sink(rows, weights.data());
      rows.Reset();
    }
    group = key;
    totals.add(part);
  });
  if (!group) return;
  add_row();
  sink(rows, weights.data());
}

}  // namespace lakelet
