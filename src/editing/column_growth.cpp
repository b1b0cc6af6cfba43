#include "editing/column_growth.h"

#include "columnar/casts/exact_cast.h"
#include "columnar/partial_rows.h"
#include "columnar/type_json.h"
#include "editing/reindexing.h"
#include "query/definitions.h"
#include "table/added_columns.h"
#include "table/constraints/enforcement.h"

namespace lakelet {

ColumnGrowth::ColumnGrowth(Session& session, const std::string& name, Growth growth)
    : session_(session), table_(session.snapshot().at(name)), growth_(growth), schema_(*table_.table->schema) {}

void ColumnGrowth::make_room_for(const Field& given) {
  const Field* found = is_reserved_column(given.name) ? nullptr : schema_.find(given.name);
  if (found == nullptr) {
    if (growth_ != Growth::extend || is_absence_field(given)) return;
    const Field& added =
        add_field(table_.name, schema_, new_column({0, given.name, given.type, true, "", given.inference}));
    notices_.push_back(fmt::format("column {} is new, and is {}", added.name, added.type.ToString()));
    return;
  }
  Field& stored = schema_.fields[found - schema_.fields.data()];
  // A default is written for the column's type, so such a column keeps that too.
  if (is_arranged_by(schema_, stored.id) || !stored.default_sql.empty() || contains(ids_of(new_fields_), stored.id))
    return;
  Field grown = grown_column(stored, given, growth_);
  if (!same_type(grown.type, stored.type) && !stored.inference.untyped.empty()) {
    // SQL writes in the stand-in's type, which then stays.
    std::erase_if(stored.inference.untyped, [&](const std::string& path) {
      return has_values(session_.workspace(), *table_.table, stored, path);
    });
    grown = grown_column(stored, given, growth_);
  }
  if (!same_type(grown.type, stored.type)) {
    grown.type = type_from_json(type_to_json(grown.type));
    notices_.push_back(
        fmt::format("column {} went from {} to {}", stored.name, stored.type.ToString(), grown.type.ToString()));
  }
  replace(stored, std::move(grown));
}

FieldId ColumnGrowth::retype(const std::string& name, const LogicalType& type, OldValues values) {
  Field& stored = schema_.fields[&schema_.named(name, table_.name) - schema_.fields.data()];
  Field grown = stored;
  grown.type = type;
  grown.inference = {};
  if (values == OldValues::cast) {
    replace(stored, std::move(grown));
  } else {
    grown.id = schema_.next_field_id++;
    stored = std::move(grown);
  }
  return stored.id;
}

void ColumnGrowth::replace(Field& stored, Field grown) {
  if (!can_widen_column(schema_, stored, grown.type)) {
    grown.id = schema_.next_field_id++;
    old_fields_.push_back(stored);
    new_fields_.push_back(grown);
  }
  stored = std::move(grown);
}

bool ColumnGrowth::changes_table() const {
  const Schema& old = *table_.table->schema;
  return !same_constraints(schema_, old) || schema_.layout != old.layout ||
         !std::ranges::equal(schema_.fields, old.fields, {}, &Field::inference, &Field::inference);
}

std::vector<std::string> ColumnGrowth::finish() {
  if (!changes_table()) return {};
  Change change = cast_columns(session_.workspace(), table_, old_fields_, new_fields_);
  change_schema(session_, table_.name, std::move(schema_), std::move(change));
  return std::move(notices_);
}

void resolve_open_types(Session& session, const std::string& name, const Fields& data) {
  if (!has_open_types(*user_write_target(session, name).table->schema)) return;
  ColumnGrowth columns(session, name, Growth::settle);
  for (const Field& given : data) columns.make_room_for(given);
  columns.finish();
}

bool is_arranged_by(const Schema& schema, FieldId id) {
  return contains(schema.pk, id) || contains(schema.layout.partition_by, id) || contains(schema.layout.cluster_by, id);
}

bool has_open_types(const Schema& schema) {
  return std::ranges::any_of(schema.fields, [](const Field& field) {
    return !field.inference.untyped.empty() || field.inference.has_open_scale;
  });
}

Change cast_columns(Workspace& workspace, const Relation& table, const Fields& old_fields, const Fields& new_fields) {
  Change change;
  if (new_fields.empty()) return change;
  const auto make_cast = [&] {
    return [&, cast = std::make_shared<OwnedChunk>(types_of(new_fields))](DataChunk& rows) -> DataChunk& {
      cast->Reset();
      for (idx_t i = 0; i < new_fields.size(); ++i) {
        if (const auto row = cast_exactly(workspace.context, rows.data[i], cast->data[i], rows.size())) {
          throw_unfit(rows.data[i], *row, new_fields[i].name, "a stored row of " + table.name, new_fields[i].type);
        }
      }
      cast->SetCardinality(rows.size());
      return *cast;
    };
  };
  write_added_columns(workspace, table.table->fragments, table.table->edits, {new_fields, old_fields, make_cast},
                      change);
  return change;
}

bool has_values(Workspace& workspace, const TableVersion& table, const Field& field, const std::string& path) {
  TableScan scan(workspace, table.fragments, table.edits, {.fields = {field}});
  while (const auto part = scan.next_part()) {
    while (DataChunk* rows = part->next()) {
      if (has_value_at(rows->data[0], rows->size(), path)) return true;
    }
  }
  return false;
}

void change_schema(Session& session, const std::string& name, Schema schema, Change change) {
  const Schema& old = *session.snapshot().at(name).table->schema;
  const bool keeps_columns = same_columns(schema, old);
  follow_replaced_fields(schema, old);
  change.schema = std::make_shared<const Schema>(std::move(schema));
  TableVersion table = *session.snapshot().at(name).table;
  apply_change(change, table);
  enforce_altered_checks(session.workspace(), name, table, old);
  // A row's fingerprint covers all its values, so other columns give every row another. Replacing the index would
  // take less, but views and steps would then take the table for one whose rows were replaced.
  if (change.schema->key_kind == KeyKind::row && table.row_count != 0 && !keeps_columns) {
    change.keys = reindex_rows(session.workspace(), table);
  }
  session.writable_transaction().add_change(name, std::move(change));
}

}  // namespace lakelet
