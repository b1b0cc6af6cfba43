#include "views/view_columns.h"

#include "catalog/sql_object.h"
#include "plan/translation/bound_query.h"
#include "views/broken_views.h"
#include "views/checks/check_views.h"
#include "views/retirement/bound.h"
#include "views/shards/shard_key.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

bool is_altered(const Relation& table, const ViewInput& input) {
  return fingerprint_of(table.table->schema->fields) != input.columns;
}

void check_keeps_columns(Session& session, const Relation& view, const ViewInput& input, const Schema& new_columns) {
  const auto check = [&](const Fields& needed, const Schema& present, const char* verb) {
    for (const Field& field : needed) {
      if (present.find(field.name) != nullptr) continue;
      throw InvalidInputError(fmt::format("view {}: it {} the column {}", view.name, verb, field.name), "");
    }
  };
  check(view.table->schema->fields, new_columns, "gives");
  const Relation* old = session.base()->find_by_id(input.table_id);
  if (old == nullptr) return;
  Fields read = old->table->schema->fields;
  std::erase_if(read, [&](const Field& field) { return !contains(input.fields, field.id); });
  check(read, *session.snapshot().at(input.name).table->schema, "reads");
}

}  // namespace

void record_binding(Session& session, const ViewSpecification& view, ViewDefinition& definition) {
  BoundQuery query = bind_query(session.connection(), view.sql());
  Fields fields = make_schema(view.name, query.columns).fields;
  for (const NamedColumns& scan : named_columns(query)) {
    fields.insert(fields.end(), scan.fields.begin(), scan.fields.end());
    fields.push_back(row_id_field());
  }
  if (const auto bounded = find_bounded_column(session.snapshot(), view, query.inputs))
    fields.push_back(bounded->field);
  for (const auto& [input, key] : find_shard_key(session.snapshot(), view, query.inputs)) {
    fields.insert(fields.end(), key.begin(), key.end());
  }
  definition.binding = fingerprint_of(fields);
  for (ViewInput& input : definition.inputs) {
    input.columns = fingerprint_of(session.snapshot().at(input.name).table->schema->fields);
  }
}

const ViewInput* find_altered_input(const Snapshot& snapshot, const ViewDefinition& definition) {
  const auto found = std::ranges::find_if(
      definition.inputs, [&](const ViewInput& input) { return is_altered(snapshot.at(input.name), input); });
  return found == definition.inputs.end() ? nullptr : &*found;
}

void check_inputs_still_fit(Session& session, const Relation& view) {
  for (const ViewInput& input : view.view->definition->inputs) {
    const Relation* relation = session.snapshot().find(input.name);
    if (relation != nullptr && relation->version != pending_version) continue;
    const bool is_same_table = relation != nullptr && relation->table->id == input.table_id;
    const Relation* old = session.base()->find(input.name);
    // An input that an earlier commit dropped is no concern of this one, unless this one has defined the view.
    if (relation == nullptr && old == nullptr && view.version != pending_version) continue;
    if (relation != nullptr && old != nullptr && relation->table->schema == old->table->schema) continue;
    if (is_same_table && !is_altered(*relation, input)) continue;
    try {
      const PlannedView planned = plan_view(session, {view.name, view.view->definition->settings});
      // A view loses a column by an edit, and a file source with the last file that has it. A view of `*` follows both
      // at its next refresh.
      const bool follows = is_same_table && (relation->view || (relation->source && !relation->source->outside));
      if (is_same_table && !follows) check_keeps_columns(session, view, input, planned.schema);
    } catch (const CancelledError&) {
      throw;
    } catch (const LakeletError& error) {
      session.connection().roll_back();
      if (was_already_broken(session, relation_key(view.name))) return;
      const char* action = relation == nullptr                ? "dropping"
                           : is_same_table && !relation->view ? "altering"
                                                              : "replacing";
      if (const CheckRole* role = view.check()) {
        throw InvalidInputError(fmt::format("{} {} would break {}", action, input.name, check_title(*role)),
                                "change or remove that check first");
      }
      throw InvalidInputError(fmt::format("{} {} would break {}", action, input.name, error.what()),
                              "change or drop that view too");
    }
  }
}

}  // namespace lakelet
