#include "query/catalog/table_entry.h"

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/constraints/check_constraint.hpp>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/constraints/unique_constraint.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/parser.hpp>

#include "table/constraints/bound_checks.h"

namespace lakelet {
namespace {

std::unique_ptr<duckdb::CreateTableInfo> describe(duckdb::SchemaCatalogEntry& parent, const std::string& table,
                                                  const Schema& schema) {
  auto info = std::make_unique<duckdb::CreateTableInfo>(parent, table);
  for (const Field& field : schema.visible_fields()) {
    duckdb::ColumnDefinition column(field.name, field.type);
    if (!field.default_sql.empty()) {
      column.SetDefaultValue(std::move(duckdb::Parser::ParseExpressionList(field.default_sql).at(0)));
    }
    const duckdb::LogicalIndex index(info->columns.LogicalColumnCount());
    if (!field.nullable) info->constraints.push_back(make_uniq<duckdb::NotNullConstraint>(index));
    info->columns.AddColumn(std::move(column));
  }
  duckdb::vector<std::string> key;
  for (const Field& field : schema.select(schema.unique_key())) key.push_back(field.name);
  if (!key.empty()) info->constraints.push_back(make_uniq<duckdb::UniqueConstraint>(std::move(key), true));
  for (const IndexDefinition& index : schema.indexes) {
    if (!index.name.empty()) continue;
    const std::vector<std::string> names = names_of(schema, index.fields);
    info->constraints.push_back(
        make_uniq<duckdb::UniqueConstraint>(duckdb::vector<std::string>(names.begin(), names.end()), false));
  }
  for (const CheckConstraint& check : schema.checks)
    info->constraints.push_back(make_uniq<duckdb::CheckConstraint>(parse_check(check)));
  return info;
}

/// DuckDB binds ON CONFLICT by these, and refuses to choose between two unique ones even if they have the same columns.
duckdb::TableStorageInfo describe_indexes(const Schema& schema) {
  duckdb::TableStorageInfo info;
  const auto add = [&](const FieldIds& key, bool is_unique) {
    const std::vector<idx_t> columns = positions_of(key, schema.fields);
    info.index_info.push_back({.is_unique = is_unique,
                               .is_primary = is_unique && key == schema.unique_key(),
                               .is_foreign = false,
                               .column_set = {columns.begin(), columns.end()}});
  };
  for (const FieldIds& key : schema.unique_keys()) add(key, true);
  for (const IndexDefinition& index : schema.indexes) {
    if (!index.is_unique) add(index.fields, false);
  }
  return info;
}

}  // namespace

TableEntry::TableEntry(duckdb::SchemaCatalogEntry& parent, const std::string& table, const Schema& columns_and_key)
    : TableCatalogEntry(parent.ParentCatalog(), parent, *describe(parent, table, columns_and_key)),
      storage_(describe_indexes(columns_and_key)) {}

void TableEntry::set_comment(const std::optional<std::string>& column, const std::string& text) {
  if (!column) {
    comment = text;
  } else if (columns.ColumnExists(*column)) {
    columns.GetColumnMutable(*column).SetComment(text);
  }
}

void forbid_copying(duckdb::TableFunction& scan) {
  scan.verify_serialization = false;
  scan.serialize = [](duckdb::Serializer&, duckdb::optional_ptr<duckdb::FunctionData>, const duckdb::TableFunction&) {
    throw duckdb::NotImplementedException("a scan of a lake cannot be serialised");
  };
  scan.deserialize = [](duckdb::Deserializer&, duckdb::TableFunction&) -> duckdb::unique_ptr<duckdb::FunctionData> {
    throw duckdb::NotImplementedException("a scan of a lake cannot be serialised");
  };
}

}  // namespace lakelet
