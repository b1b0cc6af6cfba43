#include "sources/versioned/column_changes.h"

#include "columnar/casts/widening.h"
#include "columnar/type_json.h"
#include "editing/column_growth.h"
#include "views/view_columns.h"

namespace lakelet {

ColumnChanges::ColumnChanges(const Relation& table, const Fields& columns)
    : table_(table), schema_(*table.table->schema) {
  const Schema& old = *table.table->schema;
  schema_.fields.clear();
  bool has_new_column = false;
  for (const Field& column : columns) {
    const Field* known = old.find(column.name);
    if (known == nullptr) {
      add_field(table.name, schema_, {0, column.name, column.type, true, "", column.inference});
      notices_.push_back(fmt::format("column {} is new", column.name));
      has_new_column = true;
      continue;
    }
    check_column_name(table.name, schema_, column.name);
    Field& field = schema_.fields.emplace_back(*known);
    follow_type(field, type_from_json(type_to_json(column.type)));
  }
  for (const Field& field : old.fields) {
    if (schema_.find(field.name) != nullptr) continue;
    lost_.emplace_back(field.id, notices_.emplace_back(fmt::format("column {} is gone", field.name)));
    // A column that goes while another comes may have been renamed, and then the stored rows lack its values.
    need_all_rows_ = need_all_rows_ || has_new_column || contains(old.pk, field.id);
  }
}

void ColumnChanges::follow_type(Field& field, const LogicalType& type) {
  if (same_type(field.type, type)) return;
  notices_.push_back(fmt::format("column {} went from {} to {}", field.name, field.type.ToString(), type.ToString()));
  if (!can_widen_column(schema_, field, type)) {
    if (!is_widening(field.type, type)) lost_.emplace_back(field.id, notices_.back());
    field.id = schema_.next_field_id++;
    need_all_rows_ = true;
  }
  field.type = type;
  field.inference = {};
}

void ColumnChanges::check_readers(Session& session) const {
  PendingCommit& transaction = session.writable_transaction();
  for (const auto& [id, difference] : lost_) {
    // A column without values may change its type: in another lake it has a stand-in type until its first value.
    const Field& old = table_.table->schema->field(id);
    const bool is_retyped = schema_.find(old.name) != nullptr;
    if (is_retyped && table_.table->row_count != 0 && !has_values(session.workspace(), *table_.table, old)) continue;
    // Only the binder knows what a view reads, so it is shown the table without that column.
    const Writes before = transaction.writes();
    Schema without = *table_.table->schema;
    std::ranges::find(without.fields, id, &Field::id)->name += " (gone)";
    std::erase_if(without.fields, [&](const Field& field) { return field.id == id && without.fields.size() > 1; });
    std::erase(without.pk, id);
    transaction.add_change(table_.name, {.schema = std::make_shared<const Schema>(std::move(without))});
    for (const std::string& reader : session.snapshot().readers_of(table_.name)) {
      try {
        check_inputs_still_fit(session, session.snapshot().at(reader));
      } catch (const InvalidInputError&) {
        throw InvalidInputError(fmt::format("its {}, and the view {} reads it", difference, reader),
                                "change that view to do without the column, or drop it; or accept the source as it "
                                "is with a full refresh");
      }
    }
    transaction.return_to(before);
  }
}

bool ColumnChanges::apply(Session& session) const {
  if (!std::ranges::all_of(schema_.pk, [&](FieldId id) { return schema_.find(id); })) return false;
  if (!same_columns(schema_, *table_.table->schema)) change_schema(session, table_.name, schema_);
  return true;
}

}  // namespace lakelet
