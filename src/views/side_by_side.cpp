#include "views/side_by_side.h"

#include "base/concurrency/call_scope.h"
#include "catalog/sql_object.h"
#include "plan/stored_plan.h"
#include "store/side_by_side.h"
#include "views/shared_work.h"

namespace lakelet {

std::vector<TablePtr> SideBySide::input_tables(const ViewDefinition& definition) const {
  std::vector<TablePtr> tables;
  for (const ViewInput& input : definition.inputs) {
    const Relation* relation = session_.snapshot().find(input.name);
    tables.push_back(relation != nullptr && relation->table->id == input.table_id ? relation->table : nullptr);
  }
  return tables;
}

bool SideBySide::can_start(const ViewSpecification& view) const {
  const PendingCommit& transaction = session_.transaction();
  // The tasks of a sharded view are side by side already.
  if (ahead_.contains(view.name) || view.settings.shard_by || transaction.writes().relations.contains(view.name) ||
      !is_defined_as(session_.snapshot(), view))
    return false;
  const View& stored = *session_.snapshot().at(view.name).view;
  const ViewDefinition& definition = *stored.definition;
  if (!definition.plan || !stored.has_state || definition.engine != engine_version() ||
      std::ranges::count(input_tables(definition), nullptr) != 0)
    return false;
  const auto position_of = [&](const ViewInput& input) { return transaction.position(input.name); };
  return !std::ranges::equal(definition.inputs, stored.positions, {}, position_of) &&
         !find_changed_use(session_.snapshot(), definition.uses);
}

bool SideBySide::try_in_lane(Session& lane, const ViewSpecification& view, SharedWork& shared) {
  Ahead& ahead = ahead_.at(view.name);
  try {
    const CallScope scope([&] { return has_outage_.load(); }, CallScope::Role::helper);
    ahead.report = with_lakelet_errors([&] { return try_refresh_beside(lane, view, now_, shared, ahead.lost); });
  } catch (const CancelledError&) {
    if (!has_outage_) throw;
    return false;
  } catch (const StorageError&) {
    has_outage_ = true;
    return false;
  } catch (const LakeletError&) {
    // The cause may be the memory that the others took. If not, the view fails again in its turn, and says why.
    return false;
  }
  const RelationWrites& writes = lane.transaction().writes().relations;
  if (const auto write = writes.find(view.name); write != writes.end()) {
    ahead.changes = write->second.changes;
    ahead.after = lane.snapshot().at(view.name).view;
  }
  return true;
}

void SideBySide::run_ahead(const std::vector<const ViewSpecification*>& views) {
  std::vector<const View*> stored;
  for (const ViewSpecification* view : views) {
    const Relation& relation = session_.snapshot().at(view->name);
    ahead_.emplace(view->name, Ahead{relation, input_tables(*relation.view->definition)});
    stored.push_back(relation.view.get());
  }
  Workspace& workspace = session_.workspace();
  SharedWork shared(session_.transaction(), workspace.tuning, stored);
  // On a remote store a view mostly waits, so more of them run than there are cores.
  constexpr std::size_t remote_lanes = 16;
  // A lane's buffers and uploads take some memory that no budget counts.
  constexpr std::size_t least_lane_bytes = 64 << 20;
  const std::size_t threads = workspace.threads.count();
  const bool mostly_waits = workspace.staging.store().is_remote() && threads > 1;
  const std::size_t lanes = std::min({views.size(), std::max(mostly_waits ? remote_lanes : 1, threads),
                                      std::max<std::size_t>(workspace.memory_limit_bytes() / least_lane_bytes, 1)});
  has_outage_ = false;
  std::atomic<std::size_t> next = 0;
  // Only the caller's own thread may call the user back.
  const std::thread::id caller = std::this_thread::get_id();
  const auto run_lane = [&](std::size_t /*number*/) {
    std::optional<Session> lane;
    for (std::size_t i = next++; i < views.size() && !has_outage_; i = next++) {
      workspace.cancellation.check();
      if (std::this_thread::get_id() == caller) session_.database().report_progress("refreshing " + views[i]->name);
      if (!lane) lane.emplace(session_, session_.transaction().writes()).workspace().lanes = lanes;
      if (!try_in_lane(*lane, *views[i], shared)) lane.reset();
    }
  };
  if (mostly_waits) {
    send_side_by_side(lanes, run_lane);
  } else {
    workspace.threads.for_each(lanes, workspace.cancellation, run_lane);
  }
  workspace.cancellation.check();
}

bool SideBySide::is_current(const ViewSpecification& view, const Ahead& ahead) const {
  const Snapshot& snapshot = session_.snapshot();
  const ViewDefinition& definition = *ahead.before.view->definition;
  return is_defined_as(snapshot, view) && snapshot.at(view.name).view == ahead.before.view &&
         snapshot.at(view.name).table == ahead.before.table && input_tables(definition) == ahead.inputs &&
         !find_changed_use(snapshot, definition.uses);
}

ViewReport SideBySide::refresh(const ViewSpecification& view, bool full) {
  const auto entry = ahead_.extract(view.name);
  if (!entry || full || !is_current(view, entry.mapped())) return refresh_view(session_, view, now_, full);
  const Ahead& ahead = entry.mapped();
  if (!ahead.report) return refresh_view(session_, view, now_, full, ahead.lost);
  for (const ChangePtr& change : ahead.changes) session_.writable_transaction().add_change(view.name, *change);
  if (ahead.after) session_.writable_transaction().set_view(view.name, *ahead.after);
  return *ahead.report;
}

}  // namespace lakelet
