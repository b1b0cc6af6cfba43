#include "table/net_change.h"

#include "table/table_scan.h"

namespace lakelet {
namespace {

void read_rows(Workspace& workspace, const Fragments& fragments, const Index& edits, ScanRequest request, Weight weight,
               const ChangeSink& sink) {
  if (fragments.empty()) return;
  const std::vector<Weight> weights(chunk_rows, weight);
  TableScan(workspace, fragments, edits, std::move(request)).for_each([&](DataChunk& rows) {
    BorrowedChunk values(rows, rows.ColumnCount() - 1);
    sink(values, weights.data());
  });
}

bool has_images(const Change& change, const FieldIds& fields) {
  if (!change.edits) return true;
  return change.images &&
         std::ranges::all_of(fields, [&](FieldId id) { return std::ranges::count(change.images->fields, id) != 0; });
}

void add_inserted(const Change& change, RowIdSet& ids) {
  for (const FragmentPtr& fragment : change.added) ids.add_range(fragment->first_row_id, fragment->last_row_id);
}

void read_from_images(Workspace& workspace, const Changes& changes, const Fields& fields, const ChangeSink& sink) {
  // With a single change, no row is touched twice.
  std::vector<RowIdSet> edited(changes.size());
  for (std::size_t i = 0; changes.size() > 1 && i < changes.size(); ++i) {
    if (changes[i]->edits) edited[i] = edited_row_ids(workspace, changes[i]->edits);
  }
  // A row's old value is the one before its first edit, unless it is new.
  RowIdSet touched_earlier;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (const auto& images = changes[i]->images) {
      read_rows(workspace, images->before, {}, {.fields = fields, .except = &touched_earlier}, -1, sink);
    }
    touched_earlier.add_all(edited[i]);
    add_inserted(*changes[i], touched_earlier);
  }
  // Its new value is the one that no later change edits.
  RowIdSet edited_later;
  for (std::size_t i = changes.size(); i-- > 0;) {
    const ScanRequest request{.fields = fields, .except = &edited_later};
    read_rows(workspace, changes[i]->added, {}, request, 1, sink);
    if (const auto& images = changes[i]->images) read_rows(workspace, images->after, {}, request, 1, sink);
    edited_later.add_all(edited[i]);
  }
}

void read_from_versions(Workspace& workspace, const TableHistory& history, const Fields& fields,
                        const ChangeSink& sink) {
  RowIdSet touched;
  for (const ChangePtr& change : history.changes) {
    if (change->edits) touched.add_all(edited_row_ids(workspace, change->edits));
    add_inserted(*change, touched);
  }
  const TablePtr earlier = history.earlier();
  read_rows(workspace, earlier->fragments, earlier->edits, {.fields = fields, .only = &touched}, -1, sink);
  read_rows(workspace, history.later->fragments, history.later->edits, {.fields = fields, .only = &touched}, 1, sink);
}

}  // namespace

void read_net_change(Workspace& workspace, const TableHistory& history, const FieldIds& fields,
                     const ChangeSink& sink) {
  const Fields selected = history.later->schema->select(fields);
  if (std::ranges::all_of(history.changes, [&](const ChangePtr& change) { return has_images(*change, fields); })) {
    read_from_images(workspace, history.changes, selected, sink);
  } else {
    read_from_versions(workspace, history, selected, sink);
  }
}

void read_all_rows(Workspace& workspace, const TableVersion& table, const FieldIds& fields, const ChangeSink& sink) {
  read_rows(workspace, table.fragments, table.edits, {.fields = table.schema->select(fields)}, 1, sink);
}

}  // namespace lakelet
