#include "table/row_ids.h"

#include "table/edits.h"

namespace lakelet {

std::shared_ptr<const ListedRowIds> listed_row_ids(Workspace& workspace, const Fragment& fragment) {
  if (!fragment.row_id_sets) return nullptr;
  const CheckedExtent& stored = *fragment.row_id_sets;
  if (auto known = workspace.cache.find<ListedRowIds>(stored.checksum, stored.extent.size_bytes)) return known;
  const ByteBuffer bytes = workspace.staging.read(stored);
  auto listed = std::make_shared<ListedRowIds>();
  for (const char* at = bytes.data(); at != bytes.data() + bytes.size();) {
    listed->all.add_all(listed->by_row_group.emplace_back(RowIdSet::read(at)));
  }
  workspace.cache.insert<ListedRowIds>(stored.checksum, stored.extent.size_bytes, listed, 2 * bytes.size() + 256);
  return listed;
}

RowIdSet stored_row_ids(Workspace& workspace, const Fragments& fragments) {
  RowIdSet ids;
  for (const FragmentPtr& fragment : fragments) {
    if (const auto listed = listed_row_ids(workspace, *fragment)) {
      ids.add_all(listed->all);
    } else {
      ids.add_range(fragment->first_row_id, fragment->last_row_id);
    }
  }
  return ids;
}

RowIdSet live_row_ids(Workspace& workspace, const TableVersion& table) {
  return stored_row_ids(workspace, table.fragments) - EditIndex(workspace, table.edits).edited(deleted_field);
}

RowIdSet live_among(Workspace& workspace, const TableVersion& table, const RowIdSet& ids) {
  Fragments candidates = table.fragments;
  std::erase_if(candidates,
                [&](const FragmentPtr& one) { return !ids.intersects(one->first_row_id, one->last_row_id); });
  const RowIdSet stored = stored_row_ids(workspace, candidates) & ids;
  const std::vector<RowId> ordered = stored.to_vector();
  RowIdSet deleted;
  FieldEdits deletes(workspace, table.edits);
  if (!ordered.empty() && deletes.select(deleted_field, ordered.front(), ordered.back())) {
    deletes.match(ordered.data(), ordered.size(), [&](idx_t row, ByteView /*value*/) { deleted.add(ordered[row]); });
  }
  return stored - deleted;
}

}  // namespace lakelet
