#include "views/edits/kept_plan.h"

#include "catalog/sql_object.h"
#include "columnar/type_json.h"
#include "plan/stored_plan.h"
#include "plan/translation/bound_query.h"
#include "query/fingerprint.h"
#include "views/edits/edited_table.h"
#include "views/view_columns.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

bool has_stored_plan(Session& session, const ViewDefinition& stored, const PlannedView& planned) {
  const ViewDefinition& definition = planned.definition;
  if (!planned.plan || definition.stability != stored.stability || !reads_same_fields(definition, stored)) {
    return false;
  }
  try {
    return is_same_plan(session.connection().context(), session.workspace().staging.read(*stored.plan).view(),
                        planned.plan_bytes);
  } catch (const CorruptDataError&) {
    return false;  // The rebuild replaces the damaged plan.
  }
}

bool touches_named_column(const BoundQuery& query, const TableHistory& history) {
  FieldIds named;
  for (const NamedColumns& scan : named_columns(query)) {
    if (scan.followed_table == history.later->id) std::ranges::copy(ids_of(scan.fields), std::back_inserter(named));
  }
  return std::ranges::any_of(history.changes, [&](const ChangePtr& change) { return affects_fields(*change, named); });
}

}  // namespace

bool keeps_state_alike(const ViewSettings& a, const ViewSettings& b) {
  return a.time_zone == b.time_zone && a.arrives_within == b.arrives_within && a.shard_by == b.shard_by;
}

bool reads_same_fields(const ViewDefinition& a, const ViewDefinition& b) {
  return std::ranges::equal(a.inputs, b.inputs, [](const ViewInput& x, const ViewInput& y) {
    return x.table_id == y.table_id && x.fields == y.fields;
  });
}

std::optional<ViewDefinition> reworded_definition(const Snapshot& snapshot, const ViewSpecification& view) {
  ViewDefinition definition = *snapshot.at(view.name).view->definition;
  const ViewSettings old = std::exchange(definition.settings, view.settings);
  const bool means_the_same =
      old.refresh == view.settings.refresh && keeps_state_alike(old, view.settings) &&
      !find_changed_use(snapshot, definition.uses) &&
      (old.query == view.settings.query || query_fingerprint(old.query) == query_fingerprint(view.settings.query));
  return means_the_same ? std::optional(std::move(definition)) : std::nullopt;
}

std::optional<ViewDefinition> definition_with_same_plan(Session& session, const ViewSpecification& view) {
  const Relation relation = session.snapshot().at(view.name);
  const ViewDefinition& stored = *relation.view->definition;
  if (!stored.plan || !keeps_state_alike(stored.settings, view.settings)) return std::nullopt;
  std::optional<PlannedView> planned = plan_with_earlier_sizes(session, view);
  if (!planned || !has_stored_plan(session, stored, *planned)) return std::nullopt;
  // The column of arrives_within is known by its name, which may have passed to another of the fields that are read.
  if (view.settings.arrives_within && find_altered_input(session.snapshot(), stored) != nullptr) return std::nullopt;

  Schema schema = *relation.table->schema;
  const auto has_same_type = [](const Field& a, const Field& b) { return same_type(a.type, b.type); };
  if (!std::ranges::equal(schema.fields, planned->schema.fields, has_same_type)) return std::nullopt;
  for (std::size_t i = 0; i < schema.fields.size(); ++i) schema.fields[i].name = planned->schema.fields[i].name;
  alter_view_table(session, view.name, std::move(schema));

  ViewDefinition& definition = planned->definition;
  record_binding(session, view, definition);
  for (std::size_t i = 0; i < stored.inputs.size(); ++i) {
    definition.inputs[i].planned_rows = stored.inputs[i].planned_rows;
    definition.inputs[i].assumed_rows = stored.inputs[i].assumed_rows;
  }
  // The new bytes have the query's new words, for `explain` and for errors.
  definition.plan = session.workspace().staging.write(planned->plan_bytes, ".plan");
  return std::move(definition);
}

InputEdits find_input_edits(Session& session, const ViewSpecification& view) {
  const std::shared_ptr<const View> stored = session.snapshot().at(view.name).view;
  ViewDefinition definition = *stored->definition;
  InputEdits edits{.is_any = find_altered_input(session.snapshot(), definition) != nullptr};
  std::vector<TableHistory> histories;
  for (std::size_t i = 0; i < definition.inputs.size(); ++i) {
    const ViewInput& input = definition.inputs[i];
    if (session.transaction().position(input.name) == stored->positions[i]) continue;
    const Relation& relation = session.snapshot().at(input.name);
    if (!relation.view) return edits;
    std::optional<TableHistory> history = session.transaction().history_since(input.name, stored->positions[i]);
    if (!history) return edits;
    edits.is_any = edits.is_any || has_edited_values(relation, *history);
    histories.push_back(std::move(*history));
  }
  if (!edits.is_any || definition.stability != Stability::inputs_only) return edits;
  record_binding(session, view, definition);
  if (definition.binding != stored->definition->binding) return edits;
  const BoundQuery query = bind_query(session.connection(), view.sql());
  const auto is_touched = [&](const TableHistory& history) { return touches_named_column(query, history); };
  if (std::ranges::none_of(histories, is_touched)) edits.untouched = std::move(definition);
  return edits;
}

bool has_edited_values(const Relation& input, const TableHistory& history) {
  // A refresh only inserts and deletes.
  return input.view &&
         std::ranges::any_of(history.changes, [](const ChangePtr& change) { return change->patched != 0; });
}

}  // namespace lakelet
