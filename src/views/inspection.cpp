#include "views/inspection.h"

#include "catalog/history.h"
#include "catalog/sql_object.h"
#include "columnar/row_collector.h"
#include "plan/explanation.h"
#include "plan/stored_plan.h"
#include "plan/translation/bound_query.h"
#include "table/net_rows.h"
#include "table/table_scan.h"
#include "views/broken_views.h"
#include "views/fetching/index_listing.h"
#include "views/retirement/arrivals.h"
#include "views/ties/judgement.h"
#include "views/time_columns.h"
#include "views/view_planning.h"
#include "views/view_time.h"

namespace lakelet {
namespace {

/// Returns the input at the version that the view has read, or null if that has expired.
TablePtr input_as_read(Log& log, const Snapshot& snapshot, const ViewInput& input, Version version) {
  if (const Relation* relation = snapshot.find_by_id(input.table_id)) {
    return earlier_version(log, relation->table, version);
  }
  if (version < log.known()->retained_from) return nullptr;
  return relation_as_of(*snapshot_at(log, {version}), input.name).table;
}

/// Returns the snapshot with the view's inputs at the versions that it has read, or null if one has expired.
SnapshotPtr snapshot_seen_by(Log& log, const Snapshot& snapshot, const View& view) {
  auto seen = std::make_shared<Snapshot>(snapshot);
  for (std::size_t i = 0; i < view.positions.size(); ++i) {
    const ViewInput& input = view.definition->inputs[i];
    TablePtr table = input_as_read(log, snapshot, input, view.positions[i].version);
    if (!table) return nullptr;
    seen->relations.insert_or_assign(input.name, Relation{input.name, std::move(table)});
  }
  return seen;
}

/// Whether a field that the plan reads is gone, so that the next refresh will plan the view again.
bool has_other_columns(const Snapshot& snapshot, const ViewDefinition& definition) {
  return std::ranges::any_of(definition.inputs, [&](const ViewInput& input) {
    const Relation* relation = snapshot.find(input.name);
    if (relation == nullptr) return true;
    const TableVersion& table = *relation->table;
    return table.id != input.table_id ||
           std::ranges::any_of(input.fields, [&](FieldId id) { return table.schema->find(id) == nullptr; });
  });
}

std::vector<std::string> notices_of(Session& session, const Relation& view) {
  if (const auto change = find_changed_use(session.snapshot(), view.view->definition->uses))
    return {*change + ", so the next refresh plans the view again"};
  return time_notices(session, view);
}

constexpr const char* unrepeatable = "its query can give other rows each time that it runs";

void check_time_staleness(const DatabasePtr& database, const SnapshotPtr& snapshot, const Relation& view,
                          Staleness& status) {
  Session session(database, snapshot);
  try {
    const bool has_moved = with_lakelet_errors([&] {
      return has_time_moved(session, {view.name, view.view->definition->settings}, view.view->refreshed_at,
                            database->environment().now());
    });
    if (has_moved) status.reason = "the time has moved on";
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError& error) {
    status.unchecked.emplace(view.name, error.what());
  }
}

/// Returns the view's rows less its query's result, with weights. `seen` has the inputs as the view read them.
BufferedRows find_differences(const DatabasePtr& database, const SnapshotPtr& seen, const Relation& view) {
  Session session(database, seen);
  const ViewSettings& settings = view.view->definition->settings;
  Fields fields = view.table->schema->fields;
  NetRows net(session.workspace(), fields, {}, Equality::sql);
  scan_table(session.workspace(), *view.table, {.fields = fields}, [&](DataChunk& rows) { net.add(rows, 1); });
  apply_view_settings(settings, view.view->refreshed_at, session.connection());
  session.connection().start(ViewSpecification{view.name, settings}.sql());
  while (DataChunk* rows = session.connection().fetch()) net.add(*rows, -1);

  fields.push_back(weight_field());
  RowCollector wrong(session.connection().context(), fields);
  net.drain([&](ByteView /*key*/, ByteView row, Weight weight) { wrong.add_weighted(row, weight); });
  return wrong.finish();
}

}  // namespace

Staleness view_staleness(const DatabasePtr& database, const SnapshotPtr& snapshot, const Relation& view,
                         OverviewScope scope) {
  const ViewDefinition& definition = *view.view->definition;
  Staleness status;
  for (std::size_t i = 0; i < view.view->positions.size(); ++i) {
    const ViewInput& input = definition.inputs[i];
    const Relation* relation = snapshot->find(input.name);
    if (relation == nullptr) {
      status.reason = input.name + " was replaced";
    } else if (relation->table->id != input.table_id || relation->table->changed != view.view->positions[i].version) {
      status.behind.push_back(relation->name);
    }
  }
  if (auto change = find_changed_use(*snapshot, definition.uses)) status.reason = std::move(change);
  if (scope == OverviewScope::outside) status.broken = find_view_breakage(database, snapshot, view);
  if (status.reason || status.broken) {
    status.stale = true;
    return status;
  }
  if (definition.stability == Stability::unrepeatable) {
    status.unchecked.emplace(view.name, unrepeatable);
  } else if (definition.stability == Stability::time && scope == OverviewScope::metadata_only) {
    status.unchecked.emplace(view.name, "the time was not looked at");
  } else if (definition.stability == Stability::time) {
    check_time_staleness(database, snapshot, view, status);
  }
  status.stale = !status.behind.empty() || status.reason;
  return status;
}

Explanation explain_view(Session& session, const Relation& view) {
  const ViewDefinition& definition = *view.view->definition;
  Explanation explanation{view.name, definition.settings.query, definition.settings.refresh};
  for (const ViewInput& input : definition.inputs) {
    explanation.inputs.push_back({input.name, view.view->positions[explanation.inputs.size()].version});
  }
  apply_view_settings(definition.settings, view.view->refreshed_at, session.connection());
  if (definition.plan && definition.engine == engine_version()) {
    const Plan plan = read_view_plan(session, definition).value();
    const ViewSpecification specification{view.name, definition.settings};
    std::optional<Arrivals> arrivals;
    if (refuses_late_rows(definition.settings) && !has_other_columns(session.snapshot(), definition)) {
      arrivals.emplace(session, specification, definition.inputs, &plan, view.view->state);
    }
    const Sharding sharding = definition.settings.shard_by.value_or(Sharding{.shards = 0});
    explanation.shard_by = sharding.key;
    const IndexListing indexes = view.view->fetched.empty() ? IndexListing() : list_indexes(session.snapshot());
    const Remarks fetching = [&](const Node& node) {
      return describe_fetching(session.snapshot(), indexes, view, node);
    };
    explain_plan(plan, view.view->state, sharding.shards, arrivals ? arrivals->remarks() : fetching, explanation);
    explanation.epsilon = 0;
    explanation.notices = notices_of(session, view);
    return explanation;
  }
  explanation.mode = RefreshMode::full;
  explanation.reason = definition.plan ? "another release of Lakelet planned it" : definition.full_reason;
  explanation.operators.push_back({0, "recompute", "", "runs the whole query, and stores the difference"});
  const BoundQuery query = bind_query(session.connection(), ViewSpecification{view.name, definition.settings}.sql());
  if (query.stability != Stability::unrepeatable && query.rounding_aggregate.empty()) explanation.epsilon = 0;
  explanation.notices = notices_of(session, view);
  return explanation;
}

Comparison compare_with_query(const DatabasePtr& database, const Snapshot& snapshot, const Relation& view) {
  if (view.view->definition->stability == Stability::unrepeatable) return {.skipped = unrepeatable};
  if (const auto change = find_changed_use(snapshot, view.view->definition->uses))
    return {.skipped = fmt::format("{}, and it has not been refreshed since", *change)};
  const SnapshotPtr seen = snapshot_seen_by(database->log(), snapshot, *view.view);
  if (!seen) return {.skipped = "the versions of its inputs that it reflects have expired"};
  BufferedRows differences = find_differences(database, seen, view);
  const std::uint64_t count = differences.rows->Count();
  if (count == 0) return {};
  const Verdict verdict = judge_ties(database, seen, view, differences);
  if (verdict == Verdict::wrong) return {.wrong_rows = std::move(differences)};
  if (verdict == Verdict::explained) return {.tied_rows = count};
  return {.skipped =
              fmt::format("it differs from DuckDB's answer in {}, and its query has ties that cannot be followed",
                          format_count(count, "row"))};
}

}  // namespace lakelet
