#include "query/alter_statement.h"

#include <duckdb/parser/constraints/unique_constraint.hpp>
#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/parsed_data/alter_table_info.hpp>

#include "columnar/casts/widening.h"
#include "query/altering/nested_fields.h"
#include "query/definitions.h"
#include "query/schema_changes.h"

namespace lakelet {
namespace {

using AlterKind = duckdb::AlterTableType;

[[noreturn]] void refuse_alter(Connection& connection) {
  connection.refuse("this form of ALTER",
                    "it can rename a table or add its primary key, and add, drop, rename or retype a column or set its "
                    "default or NOT NULL");
}

void rename_within_schema(Session& session, const std::string& name, const std::string& table) {
  check_name_part(table);
  rename_relation(session, name, QualifiedName{QualifiedName::parse(name).schema, table}.text());
}

void add_column(SchemaEditor& editor, const duckdb::AddColumnInfo& statement) {
  const duckdb::ColumnDefinition& column = statement.new_column;
  if (statement.if_column_not_exists && editor.schema().find(column.Name()) != nullptr) return;
  Field field{0, column.Name(), column.Type(), true, column.HasDefaultValue() ? column.DefaultValue().ToString() : ""};
  if (field.default_sql == "NULL") field.default_sql.clear();
  if (field.default_sql.empty()) {
    editor.add(field);
  } else {
    editor.add_computed({field}, {field.default_sql});
  }
}

/// Without USING, DuckDB fills in a cast of the column.
bool only_casts(const duckdb::ChangeColumnTypeInfo& statement) {
  if (statement.expression->GetExpressionClass() != duckdb::ExpressionClass::CAST) return false;
  const duckdb::ParsedExpression& value = *statement.expression->Cast<duckdb::CastExpression>().child;
  return statement.expression->GetQueryLocation() == duckdb::optional_idx() &&
         value.Equals(duckdb::ColumnRefExpression(statement.column_name));
}

void change_type(SchemaEditor& editor, const std::string& name, const duckdb::ChangeColumnTypeInfo& statement) {
  const Field& field = editor.schema().named(statement.column_name, name);
  const LogicalType& type = statement.target_type;
  if (only_casts(statement) && can_widen_column(editor.schema(), field, type)) {
    editor.widen(statement.column_name, type);
  } else {
    editor.recompute(statement.column_name, type.id() == LogicalTypeId::UNKNOWN ? LogicalType() : type,
                     statement.expression->ToString());
  }
}

void alter_columns(Connection& connection, const std::string& name, duckdb::AlterTableInfo& statement) {
  SchemaEditor editor(connection.session(), name);
  switch (statement.alter_table_type) {
    case AlterKind::ADD_COLUMN:
      add_column(editor, statement.Cast<duckdb::AddColumnInfo>());
      break;
    case AlterKind::REMOVE_COLUMN: {
      const auto& drop = statement.Cast<duckdb::RemoveColumnInfo>();
      if (!drop.if_column_exists || editor.schema().find(drop.removed_column) != nullptr) {
        editor.apply(DropColumn{drop.removed_column});
      }
      break;
    }
    case AlterKind::RENAME_COLUMN: {
      const auto& names = statement.Cast<duckdb::RenameColumnInfo>();
      editor.apply(RenameColumn{names.old_name, names.new_name});
      break;
    }
    case AlterKind::ALTER_COLUMN_TYPE:
      change_type(editor, name, statement.Cast<duckdb::ChangeColumnTypeInfo>());
      break;
    case AlterKind::SET_DEFAULT: {
      const auto& set = statement.Cast<duckdb::SetDefaultInfo>();
      editor.set_default(set.column_name, set.expression ? set.expression->ToString() : "");
      break;
    }
    case AlterKind::SET_NOT_NULL:
      editor.set_nullable(statement.Cast<duckdb::SetNotNullInfo>().column_name, false);
      break;
    case AlterKind::DROP_NOT_NULL:
      editor.set_nullable(statement.Cast<duckdb::DropNotNullInfo>().column_name, true);
      break;
    case AlterKind::ADD_FIELD:
      add_nested_field(editor, connection.context(), statement.Cast<duckdb::AddFieldInfo>());
      break;
    case AlterKind::REMOVE_FIELD:
      drop_nested_field(editor, statement.Cast<duckdb::RemoveFieldInfo>());
      break;
    case AlterKind::RENAME_FIELD:
      rename_nested_field(editor, statement.Cast<duckdb::RenameFieldInfo>());
      break;
    case AlterKind::ADD_CONSTRAINT: {
      if (!statement.IsAddPrimaryKey()) refuse_alter(connection);
      const duckdb::Constraint& key = *statement.Cast<duckdb::AddConstraintInfo>().constraint;
      editor.add_primary_key(key.Cast<duckdb::UniqueConstraint>().GetColumnNames());
      break;
    }
    default:
      refuse_alter(connection);
  }
  editor.finish();
}

}  // namespace

void run_alter(Connection& connection, const std::string& name, duckdb::AlterInfo& statement) {
  if (statement.type == duckdb::AlterType::ALTER_VIEW) {
    rename_within_schema(connection.session(), name, statement.Cast<duckdb::RenameViewInfo>().new_view_name);
  } else if (statement.type != duckdb::AlterType::ALTER_TABLE) {
    refuse_alter(connection);
  } else if (auto& table = statement.Cast<duckdb::AlterTableInfo>();
             table.alter_table_type == AlterKind::RENAME_TABLE) {
    rename_within_schema(connection.session(), name, table.Cast<duckdb::RenameTableInfo>().new_table_name);
  } else {
    alter_columns(connection, name, table);
  }
}

}  // namespace lakelet
