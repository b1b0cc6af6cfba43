#include "query/catalog/index_entry.h"

#include <duckdb/catalog/catalog_entry/index_catalog_entry.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>

namespace lakelet {
namespace {

class LakeIndex final : public duckdb::IndexCatalogEntry {
 public:
  LakeIndex(duckdb::SchemaCatalogEntry& parent, duckdb::CreateIndexInfo& info, SchemaPtr columns)
      : IndexCatalogEntry(parent.ParentCatalog(), parent, info), table_(info.table), columns_(std::move(columns)) {}

  std::string GetSchemaName() const override { return schema.name; }
  std::string GetTableName() const override { return table_; }

 private:
  std::string table_;
  /// It is kept alive, so that no other index comes to have the address by which this entry is found.
  SchemaPtr columns_;
};

}  // namespace

duckdb::CatalogEntry& index_entry(Connection& connection, duckdb::SchemaCatalogEntry& parent, const NamedIndex& named) {
  return connection.entry<LakeIndex>(fmt::format("index {} {}", fmt::ptr(named.index), named.table->name), [&] {
    const SchemaPtr& columns = named.table->table->schema;
    duckdb::CreateIndexInfo info;
    info.table = QualifiedName::parse(named.table->name).table;
    info.index_name = named.index->name;
    info.index_type = "ART";
    info.constraint_type =
        named.index->is_unique ? duckdb::IndexConstraintType::UNIQUE : duckdb::IndexConstraintType::NONE;
    for (const std::string& column : names_of(*columns, named.index->fields))
      info.parsed_expressions.push_back(make_uniq<duckdb::ColumnRefExpression>(column));
    return std::make_unique<LakeIndex>(parent, info, columns);
  });
}

}  // namespace lakelet
