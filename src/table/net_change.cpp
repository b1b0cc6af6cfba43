#include "table/net_change.h"

#include "table/table_scan.h"

namespace lakelet {
namespace {

using WeightedVisitor = std::function<void(DataChunk&, Weight)>;

Fragments own_fragments(FragmentShare* share, const Fragments& all) {
  return share != nullptr ? share->take(all) : all;
}

struct WeightedReader {
  void operator()(const Fragments& fragments, const Index& edits, ScanRequest request, Weight weight) const {
    Fragments own = own_fragments(share, fragments);
    if (own.empty()) return;
    TableScan(workspace, std::move(own), edits, std::move(request)).for_each([&](DataChunk& rows) {
      visit(rows, weight);
    });
  }

  Workspace& workspace;
  const WeightedVisitor& visit;
  FragmentShare* share;
};

WeightedVisitor without_ids(const ChangeSink& sink) {
  return [&sink, weights = std::vector<Weight>()](DataChunk& rows, Weight weight) mutable {
    if (weights.empty() || weights.front() != weight) weights.assign(chunk_rows, weight);
    BorrowedChunk values(rows, rows.ColumnCount() - 1);
    sink(values, weights.data());
  };
}

bool edits_any(const Change& change, const FieldIds& fields) {
  return change.deleted != 0 || overlap(change.patched_fields, fields);
}

/// Whether it changes those fields in a way that its edits do not show.
bool changes_files(const Change& change, const FieldIds& fields) {
  return change.replacement ||
         (!change.added_columns.empty() && overlap(change.added_columns.begin()->second.fields, fields));
}

bool has_images(const Change& change, const FieldIds& fields) {
  if (changes_files(change, fields)) return false;
  if (!edits_any(change, fields)) return true;
  return change.images && std::ranges::all_of(fields, [&](FieldId id) { return contains(change.images->fields, id); });
}

/// For each change, a set that includes the rows which it edits and which another of the changes touches too.
std::vector<RowIdSet> rows_edited_again(Workspace& workspace, const Changes& changes, const FieldIds& fields) {
  std::vector<RowIdSet> edited(changes.size());
  if (changes.size() == 1) return edited;
  const bool has_patches = std::ranges::any_of(
      changes, [&](const ChangePtr& change) { return change->patched != 0 && edits_any(*change, fields); });
  // No row is deleted twice, so without patches only the rows that an earlier change added can be among them.
  RowId first_added = UINT64_MAX;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    const Change& change = *changes[i];
    if (has_patches && edits_any(change, fields)) {
      edited[i] = edited_row_ids(workspace, change.edits);
    } else if (change.deleted != 0) {
      FieldEdits deletes(workspace, {change.edits});
      for (deletes.select(deleted_field, first_added, UINT64_MAX); deletes.valid(); deletes.next())
        edited[i].add(row_id_of(deletes.entry().key));
    }
    for (const FragmentPtr& fragment : change.added) first_added = std::min(first_added, fragment->first_row_id);
  }
  return edited;
}

void read_from_images(Workspace& workspace, const Changes& changes, const Fields& fields,
                      const WeightedReader& read_rows) {
  const FieldIds ids = ids_of(fields);
  const std::vector<RowIdSet> edited = rows_edited_again(workspace, changes, ids);
  // A row's old value is the one before its first edit, unless it is new.
  RowIdSet touched_earlier;
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (edits_any(*changes[i], ids)) {
      read_rows(changes[i]->images->before, {}, {.fields = fields, .except = &touched_earlier}, -1);
    }
    touched_earlier.add_all(edited[i]);
    touched_earlier.add_all(stored_row_ids(workspace, changes[i]->added));
  }
  // Its new value is the one that no later change edits.
  RowIdSet edited_later;
  for (std::size_t i = changes.size(); i-- > 0;) {
    const ScanRequest request{.fields = fields, .except = &edited_later};
    read_rows(changes[i]->added, {}, request, 1);
    if (edits_any(*changes[i], ids)) read_rows(changes[i]->images->after, {}, request, 1);
    edited_later.add_all(edited[i]);
  }
}

bool same_run(const RunPtr& a, const RunPtr& b) {
  return a == b || std::ranges::equal(a->segments, b->segments, [](const Segment& x, const Segment& y) {
           return x.root.checksum == y.root.checksum && x.floor == y.floor && x.row_id_base == y.row_id_base;
         });
}

/// The rows of the fragments of `table` that `other` lacks, or has with other files for `fields`.
RowIdSet rows_of_own_files(Workspace& workspace, const TableVersion& table, const TableVersion& other,
                           const FieldIds& fields) {
  std::map<FragmentId, const Fragment*> others;
  for (const FragmentPtr& fragment : other.fragments) others.emplace(fragment->id(), fragment.get());
  Fragments own = table.fragments;
  std::erase_if(own, [&](const FragmentPtr& fragment) {
    const auto twin = others.find(fragment->id());
    return twin != others.end() && std::ranges::all_of(fields, [&](FieldId field) {
             return fragment->file_with(field).id() == twin->second->file_with(field).id();
           });
  });
  return stored_row_ids(workspace, own);
}

/// Whether a restore or a merge brought back a field that `earlier` had dropped. Its files may still hold the values.
bool came_back(FieldId field, const TableVersion& earlier, const TableVersion& later) {
  return field < earlier.schema->next_field_id && earlier.schema->find(field) == nullptr &&
         later.schema->find(field) != nullptr;
}

/// Gives the fields that came back ids that no file has, so that they read as NULL in the earlier version.
Fields as_seen_earlier(Fields fields, const TableVersion& earlier, const TableVersion& later) {
  FieldId unused = std::max(earlier.schema->next_field_id, later.schema->next_field_id);
  for (Field& field : fields) {
    if (came_back(field.id, earlier, later)) field.id = unused++;
  }
  return fields;
}

/// Compares two versions without their history: a row is the same in both if they share its files and all its edits.
RowIdSet rows_stored_differently(Workspace& workspace, const TableVersion& a, const TableVersion& b,
                                 const FieldIds& fields) {
  RowIdSet ids = rows_of_own_files(workspace, a, b, fields);
  const bool is_any_back = std::ranges::any_of(fields, [&](FieldId field) { return came_back(field, a, b); });
  ids.add_all(is_any_back ? stored_row_ids(workspace, b.fragments) : rows_of_own_files(workspace, b, a, fields));
  const auto [own_a, own_b] = std::ranges::mismatch(a.edits, b.edits, same_run);
  Index runs(own_a, a.edits.end());
  runs.insert(runs.end(), own_b, b.edits.end());
  for (const RunPtr& run : runs) ids.add_all(edited_row_ids(workspace, run));
  return ids;
}

}  // namespace

bool affects_fields(const Change& change, const FieldIds& fields) {
  return !change.added.empty() || edits_any(change, fields) || changes_files(change, fields);
}

RowIdSet touched_rows(Workspace& workspace, const TableHistory& history, const FieldIds& fields) {
  const auto is_opaque = [&](const ChangePtr& change) { return changes_files(*change, fields); };
  if (!history.is_complete || std::ranges::any_of(history.changes, is_opaque)) {
    return rows_stored_differently(workspace, *history.earlier(), *history.later, fields);
  }
  RowIdSet touched;
  for (const ChangePtr& change : history.changes) {
    if (edits_any(*change, fields)) touched.add_all(edited_row_ids(workspace, change->edits));
    touched.add_all(stored_row_ids(workspace, change->added));
  }
  return touched;
}

void read_touched_rows(Workspace& workspace, const TableHistory& history, const Fields& fields,
                       const WeightedVisitor& visit, FragmentShare* share) {
  const WeightedReader read_rows{workspace, visit, share};
  const FieldIds ids = ids_of(fields);
  const auto is_complete = [&](const ChangePtr& change) { return has_images(*change, ids); };
  if (history.is_complete && std::ranges::all_of(history.changes, is_complete)) {
    read_from_images(workspace, history.changes, fields, read_rows);
    return;
  }
  const RowIdSet touched = touched_rows(workspace, history, ids);
  const TablePtr earlier = history.earlier();
  read_rows(earlier->fragments, earlier->edits,
            {.fields = as_seen_earlier(fields, *earlier, *history.later), .only = &touched}, -1);
  read_rows(history.later->fragments, history.later->edits, {.fields = fields, .only = &touched}, 1);
}

void read_net_change(Workspace& workspace, const TableHistory& history, const FieldIds& fields, const ChangeSink& sink,
                     FragmentShare* share) {
  read_touched_rows(workspace, history, history.later->schema->select(fields), without_ids(sink), share);
}

std::uint64_t change_size(const TableHistory& history) {
  std::uint64_t rows = 0;
  for (const ChangePtr& change : history.changes) rows += change->inserted() + change->deleted + 2 * change->patched;
  return rows;
}

ChangeReader read_all_rows(Workspace& workspace, const TableVersion& table, const FieldIds& fields,
                           FragmentShare* share) {
  const ScanRequest request{.fields = table.schema->select(fields)};
  return [scan = std::make_shared<TableScan>(workspace, own_fragments(share, table.fragments), table.edits, request)](
             const ChangeSink& sink) {
    try {
      scan->for_each([visit = without_ids(sink)](DataChunk& rows) { visit(rows, 1); });
    } catch (...) {
      scan->stop();
      throw;
    }
  };
}

}  // namespace lakelet
