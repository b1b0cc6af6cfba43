#include "query/schema_changes.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>

#include "base/overloaded.h"
#include "columnar/column_matcher.h"
#include "query/altering/declared_checks.h"
#include "query/altering/index_statements.h"
#include "query/definitions.h"
#include "query/row_expressions.h"
#include "table/added_columns.h"
#include "table/constraints/enforcement.h"

namespace lakelet {
namespace {

ComputeColumns evaluator(ClientContext& context, const RowExpressions& bound, const Fields& fields) {
  auto executor = std::make_shared<duckdb::ExpressionExecutor>(context, bound.expressions);
  return [executor, values = std::make_shared<OwnedChunk>(types_of(fields))](DataChunk& rows) -> DataChunk& {
    values->Reset();
    executor->Execute(rows, *values);
    return *values;
  };
}

}  // namespace

SchemaEditor::SchemaEditor(Session& session, const std::string& table)
    : session_(session),
      table_(session.snapshot().at(user_write_target(session, table).name)),
      schema_(*table_.table->schema) {}

Fields::iterator SchemaEditor::find(const std::string& name) {
  const Field& field = schema_.named(name, table_.name);
  if (is_reserved_column(field.name)) {
    throw InvalidInputError(fmt::format("the column {} of {} is the system's", field.name, table_.name),
                            "leave it as it is");
  }
  return schema_.fields.begin() + (&field - schema_.fields.data());
}

const char* SchemaEditor::role_of(const Field& field) const {
  if (contains(schema_.pk, field.id)) return "primary key";
  if (contains(schema_.layout.partition_by, field.id)) return "partition_by";
  return contains(schema_.layout.cluster_by, field.id) ? "cluster_by" : nullptr;
}

void SchemaEditor::apply(const SchemaChange& change) {
  const auto type_of = [&](const auto& typed) {
    return parse_type(session_.user_connection().context(), typed.type, typed.name);
  };
  std::visit(
      Overloaded{[&](const AddColumn& added) { add({0, added.name, type_of(added)}); },
                 [&](const RenameColumn& renamed) {
                   Field& field = *find(renamed.name);
                   rename_in_checks(schema_, field, renamed.new_name);
                   field.name.clear();
                   check_column_name(table_.name, schema_, renamed.new_name);
                   field.name = renamed.new_name;
                 },
                 [&](const DropColumn& dropped) { drop(dropped.name); }, [&](const MoveColumn& moved) { move(moved); },
                 [&](const WidenColumn& widened) { widen(widened.name, type_of(widened)); }},
      change);
}

void SchemaEditor::check_has_no_role(const Field& field) const {
  if (const char* role = role_of(field)) {
    throw InvalidInputError(fmt::format("the column {} is in the {} of {}", field.name, role, table_.name),
                            "to do without it or change its values' type, copy the rows into a new table");
  }
}

void SchemaEditor::drop(const std::string& name) {
  const auto field = find(name);
  check_has_no_role(*field);
  if (schema_.visible_fields().size() == 1) {
    throw InvalidInputError(fmt::format("{} is the last column of {}", field->name, table_.name),
                            "drop the table instead");
  }
  drop_checks_of(schema_, *field, table_.name);
  drop_indexes_of(schema_, *field, table_.name);
  schema_.fields.erase(field);
}

void SchemaEditor::move(const MoveColumn& change) {
  const auto field = find(change.name);
  if (change.after && find(*change.after) == field) {
    throw InvalidInputError(fmt::format("the column {} cannot come after itself", field->name), "name another column");
  }
  Field moved = *field;
  schema_.fields.erase(field);
  schema_.fields.insert(change.after ? find(*change.after) + 1 : schema_.fields.begin(), std::move(moved));
}

void SchemaEditor::widen(const std::string& name, const LogicalType& type) {
  Field& field = *find(name);
  if (!can_widen_column(schema_, field, type)) {
    throw InvalidInputError(fmt::format("the column {} of {} cannot be widened from {} to {}", field.name, table_.name,
                                        field.type.ToString(), type.ToString()),
                            "widen an integer, a FLOAT, or a DECIMAL's digits; ALTER TABLE ... ALTER ... TYPE writes a "
                            "column anew in any type");
  }
  field.type = type;
  // The type is now the user's choice.
  field.inference = {.decimal_marks = field.inference.decimal_marks};
}

void SchemaEditor::add_computed(Fields fields, const std::vector<std::string>& expressions) {
  ClientContext& context = session_.user_connection().context();
  RowExpressions bound = bind_row_expressions(context, table_, expressions);
  for (idx_t i = 0; i < fields.size(); ++i) {
    ExpressionPtr& value = bound.expressions[i];
    if (fields[i].type.id() == LogicalTypeId::INVALID) fields[i].type = value->return_type;
    fields[i] = add(fields[i]);
    value = duckdb::BoundCastExpression::AddCastToType(context, std::move(value), fields[i].type);
  }
  const TableVersion& table = *table_.table;
  write_added_columns(session_.workspace(), table.fragments, table.edits,
                      {fields, bound.inputs, [&] { return evaluator(context, bound, fields); }}, change_);
}

void SchemaEditor::replace(const std::string& name, const std::function<void(const Field& old)>& add_new) {
  const Field old = *find(name);
  check_has_no_role(old);
  const auto place = find(name) - schema_.fields.begin();
  schema_.fields.erase(find(name));
  add_new(old);
  std::rotate(schema_.fields.begin() + place, find(name), find(name) + 1);
  follow_replaced_fields(schema_, *table_.table->schema);
  set_nullable(name, old.nullable);
}

void SchemaEditor::recompute(const std::string& name, const LogicalType& type, const std::string& expression) {
  replace(name, [&](const Field& old) { add_computed({{0, old.name, type, true, old.default_sql}}, {expression}); });
}

void SchemaEditor::rewrite(const std::string& name, const LogicalType& type,
                           const std::function<void(Vector& old, Vector& out, idx_t rows)>& convert) {
  replace(name, [&](const Field& old) {
    const Field field = add({0, old.name, type, true, old.default_sql});
    with_lakelet_errors([&] { bind_default(session_.user_connection().context(), field); },
                        {"", "the default of column " + field.name});
    const auto make_converter = [&] {
      return [&, values = std::make_shared<OwnedChunk>(Types{field.type})](DataChunk& rows) -> DataChunk& {
        values->Reset();
        convert(rows.data[0], values->data[0], rows.size());
        values->SetCardinality(rows.size());
        return *values;
      };
    };
    const TableVersion& table = *table_.table;
    write_added_columns(session_.workspace(), table.fragments, table.edits, {{field}, {old}, make_converter}, change_);
  });
}

void SchemaEditor::add_primary_key(const std::vector<std::string>& columns) {
  if (!schema_.pk.empty()) {
    throw InvalidInputError(
        fmt::format("{} already has the primary key ({})", table_.name, fmt::join(names_of(schema_, schema_.pk), ", ")),
        "a table has one key; for another, copy the rows into a new table");
  }
  for (const std::string& column : columns) {
    Field& field = *find(column);
    field.nullable = false;
    schema_.pk.push_back(field.id);
  }
  schema_.key_kind = KeyKind::primary;
  change_.keys = index_new_key(session_.workspace(), table_.name, table_so_far());
}

TableVersion SchemaEditor::table_so_far() const {
  TableVersion table = *table_.table;
  apply_change(change_, table);
  table.schema = std::make_shared<const Schema>(schema_);
  return table;
}

void SchemaEditor::set_nullable(const std::string& name, bool nullable) {
  Field& field = *find(name);
  if (nullable && contains(schema_.pk, field.id)) {
    throw InvalidInputError(fmt::format("the column {} is in the primary key of {}", field.name, table_.name),
                            "a key is never NULL");
  }
  if (std::exchange(field.nullable, nullable) == nullable || nullable) return;
  scan_table(session_.workspace(), table_so_far(), {.fields = {field}}, [&](DataChunk& rows) {
    if (!duckdb::VectorOperations::HasNull(rows.data[0], rows.size())) return;
    throw ConstraintError(
        fmt::format("a row of {} has NULL in column {}, which is to be NOT NULL", table_.name, field.name),
        "give every row a value there first");
  });
}

void SchemaEditor::set_default(const std::string& name, const std::string& sql) { find(name)->default_sql = sql; }

void SchemaEditor::finish(Change change) {
  const Schema& old = *table_.table->schema;
  if (!same_constraints(schema_, old) ||
      !std::ranges::equal(schema_.fields, old.fields, {}, &Field::inference, &Field::inference)) {
    check_defaults(session_, table_.name, schema_);
    change.schema = std::make_shared<const Schema>(std::move(schema_));
    TableVersion altered = *table_.table;
    apply_change(change, altered);
    enforce_altered_checks(session_.workspace(), table_.name, altered, old);
  }
  session_.writable_transaction().add_change(table_.name, std::move(change));
}

void alter_schema(Session& session, const std::string& name, const std::vector<SchemaChange>& changes) {
  SchemaEditor editor(session, name);
  for (const SchemaChange& change : changes) editor.apply(change);
  editor.finish();
}

void add_columns(Session& session, const std::string& name, const Assignments& columns) {
  SchemaEditor editor(session, name);
  Fields fields;
  std::vector<std::string> expressions;
  for (const auto& [column, expression] : columns) {
    fields.push_back({0, column, LogicalType()});
    expressions.push_back(expression);
  }
  if (!columns.empty()) editor.add_computed(std::move(fields), expressions);
  editor.finish();
}

}  // namespace lakelet
