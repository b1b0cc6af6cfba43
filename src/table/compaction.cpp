#include "table/compaction.h"

#include "index/run_writer.h"
#include "table/clustering.h"
#include "table/fragment_writer.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// Whether their ids count up from the first row to the last, so that they need not be stored.
bool are_consecutive(const Fragments& fragments) {
  RowId next = fragments.front()->first_row_id;
  return std::ranges::all_of(fragments, [&](const FragmentPtr& fragment) {
    return !fragment->row_id_base && std::exchange(next, fragment->last_row_id + 1) == fragment->first_row_id;
  });
}

/// A fragment that has gained columns meanwhile is not the same, since replacing it would lose them.
bool is_same(const Fragment& a, const Fragment& b) {
  return a.id() == b.id() && a.added_columns.size() == b.added_columns.size();
}

}  // namespace

Compaction::Compaction(Workspace& workspace, const TableVersion& table, Fragments inputs, Rewrite manner)
    : workspace_(workspace), inputs_(std::move(inputs)) {
  const Schema& schema = *table.schema;
  const RowIdSet ids = stored_row_ids(workspace, inputs_);
  RunWriter tombstones(workspace.staging, workspace.tuning, KeyEnding::row_id);
  FieldEdits edits(workspace, table.edits);
  FieldIds edited_fields;
  for (FieldId field = deleted_field; field < schema.next_field_id && !table.edits.empty(); ++field) {
    for (edits.select(field, ids.least(), ids.greatest()); edits.valid(); edits.next()) {
      if (!ids.contains(row_id_of(edits.entry().key))) continue;
      tombstones.add({edits.entry().key, {}, 0});
      buried_.add(row_id_of(edits.entry().key));
      if (edited_fields.empty() || edited_fields.back() != field) edited_fields.push_back(field);
    }
  }
  tombstones_ = tombstones.finish();

  const FieldIds& partition_by = schema.layout.partition_by;
  const bool clusters = manner == Rewrite::finished && !schema.cluster_by().empty();
  const bool sorts = clusters || overlap(edited_fields, partition_by);
  const bool keeps_ids = !sorts && !contains(edited_fields, deleted_field) && are_consecutive(inputs_);
  FragmentWriter writer(workspace, schema.fields,
                        {.row_ids = keeps_ids ? RowIds::consecutive : RowIds::listed,
                         .partition_by = partition_by,
                         .finished = manner == Rewrite::finished,
                         .least_rows = sorts ? 0 : rows_in(inputs_) - buried_.size()});
  const auto write = [&](DataChunk& rows) { writer.append(rows); };
  TableScan scan(workspace, inputs_, table.edits, {.fields = schema.fields});
  if (sorts) {
    std::optional<ClusterOrder> order;
    if (clusters) order.emplace(workspace, table, inputs_);
    PartitionSorter sorter(workspace, with_row_id(schema.fields), partition_by);
    scan.for_each([&](DataChunk& rows) { sorter.add(rows, order ? order->of(rows) : nullptr); });
    sorter.drain(write);
  } else {
    scan.for_each(write);
  }
  outputs_ = writer.finish();
}

bool Compaction::follow(const Changes& changes) {
  for (const ChangePtr& change : changes) {
    if (change->replacement) return false;
    if (change->edits) edited_again_.add_all(edited_row_ids(workspace_, change->edits) & buried_);
  }
  return true;
}

// A tombstone would also hide a newer edit of its row and field, so those rows' edits are written again above it.
RunPtr Compaction::repeat_later_edits(const TableVersion& table) const {
  const std::vector<RowId> ids = edited_again_.to_vector();
  RunWriter writer(workspace_.staging, workspace_.tuning, KeyEnding::row_id);
  FieldEdits edits(workspace_, table.edits);
  for (FieldId field = deleted_field; field < table.schema->next_field_id && !ids.empty(); ++field) {
    edits.select(field, ids.front(), ids.back());
    edits.match(ids.data(), ids.size(), [&](idx_t /*row*/, ByteView /*value*/) { writer.add(edits.entry()); });
  }
  return writer.finish();
}

bool Compaction::apply(TableVersion& table) const {
  std::map<FragmentId, const Fragment*> unmatched;
  for (const FragmentPtr& input : inputs_) unmatched.emplace(input->id(), input.get());
  Fragments fragments;
  for (const FragmentPtr& fragment : table.fragments) {
    const auto input = unmatched.find(fragment->id());
    if (input == unmatched.end() || !is_same(*input->second, *fragment)) {
      fragments.push_back(fragment);
      continue;
    }
    if (unmatched.size() == inputs_.size()) fragments.insert(fragments.end(), outputs_.begin(), outputs_.end());
    unmatched.erase(input);
  }
  if (!unmatched.empty()) return false;
  table.fragments = std::move(fragments);
  for (const RunPtr& run : {tombstones_, repeat_later_edits(table)}) {
    if (run) table.edits.push_back(run);
  }
  table.edited_rows -= std::min(table.edited_rows, buried_.size());
  return true;
}

}  // namespace lakelet
