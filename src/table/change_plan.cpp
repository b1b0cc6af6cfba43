#include "table/change_plan.h"

#include "table/row_ids.h"

namespace lakelet {

std::string fragment_path(const ObjectStore& store, const Fragment& fragment) {
  const Extent& extent = fragment.file.data;
  if (fragment.format == FragmentFormat::parquet) return store.address(extent.key);
  if (extent.key.empty())
    return fmt::format("{}#{}", store.address("uncommitted"), fragment.first_row_id - first_provisional_row_id);
  return fmt::format("{}#{}", store.address(extent.key), extent.offset);
}

ChangePlan plan_changes(Workspace& workspace, const TableHistory& history, const FieldIds& fields) {
  const TablePtr earlier = history.earlier();
  const RowIdSet before = live_row_ids(workspace, *earlier);
  const RowIdSet after = live_row_ids(workspace, *history.later);
  const RowIdSet appended = after - before;
  const RowIdSet deleted = before - after;
  const RowIdSet surviving = before & after;
  const RowIdSet patched = touched_rows(workspace, history, fields) & surviving;

  std::map<FragmentId, FragmentPtr> unmatched;
  for (const FragmentPtr& fragment : earlier->fragments) unmatched.emplace(fragment->id(), fragment);
  const ObjectStore& store = workspace.staging.store();
  ChangePlan plan;
  for (const FragmentPtr& fragment : history.later->fragments) {
    const RowIdSet ids = stored_row_ids(workspace, {fragment});
    const bool is_kept = unmatched.erase(fragment->id()) != 0;
    FragmentChanges& changes =
        (is_kept ? plan.kept : plan.added).emplace_back(FragmentChanges{fragment_path(store, *fragment)});
    changes.appended = (ids & appended).to_vector();
    changes.patched = (ids & patched).to_vector();
    (is_kept ? changes.deleted : changes.carried) = (ids & (is_kept ? deleted : surviving)).to_vector();
  }
  for (const auto& [id, fragment] : unmatched) {
    plan.removed.push_back({.path = fragment_path(store, *fragment),
                            .deleted = (stored_row_ids(workspace, {fragment}) & deleted).to_vector()});
  }
  return plan;
}

}  // namespace lakelet
