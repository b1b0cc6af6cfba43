#include "query/catalog/lake_schema.h"

#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/parser/parsed_data/drop_info.hpp>
#include <duckdb/planner/parsed_data/bound_create_table_info.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>

#include "catalog/history.h"
#include "query/alter_statement.h"
#include "query/catalog/lake_table.h"
#include "query/catalog/private_table.h"
#include "query/definitions.h"
#include "query/withheld_time.h"

namespace lakelet {
namespace {

using duckdb::CatalogEntry;
using duckdb::CatalogTransaction;
using duckdb::CatalogType;
using MaybeEntry = duckdb::optional_ptr<CatalogEntry>;

AsOf parse_at_clause(ClientContext& context, const duckdb::BoundAtClause& clause) {
  const bool by_version = StringUtil::CIEquals(clause.Unit(), "version");
  duckdb::Value value = clause.GetValue();
  const bool fits = by_version ? value.type().IsIntegral() && value.TryCastAs(context, LogicalType::UBIGINT)
                               : value.TryCastAs(context, LogicalType::TIMESTAMP_TZ);
  if (!fits || value.IsNull()) {
    throw InvalidInputError(fmt::format("AT ({} => {}) names no version", clause.Unit(), clause.GetValue().ToString()),
                            "write AT (VERSION => 7) or AT (TIMESTAMP => TIMESTAMPTZ '2025-01-31 08:00:00+00')");
  }
  if (by_version) return {.version = value.GetValue<Version>()};
  return {.timestamp = Timestamp(std::chrono::microseconds(value.GetValueUnsafe<std::int64_t>()))};
}

class LakeSchema final : public duckdb::SchemaCatalogEntry {
 public:
  LakeSchema(Connection& connection, duckdb::Catalog& lake, duckdb::CreateSchemaInfo& info)
      : SchemaCatalogEntry(lake, info), connection_(connection) {}

  MaybeEntry LookupEntry(CatalogTransaction transaction, const duckdb::EntryLookupInfo& lookup) override {
    const CatalogType kind = lookup.GetCatalogType();
    if (kind != CatalogType::TABLE_ENTRY && kind != CatalogType::VIEW_ENTRY) return nullptr;
    if (lookup.GetEntryName().find('.') != std::string::npos) return nullptr;
    const std::string table = qualified(lookup.GetEntryName());
    const LookupScope& lookups = connection_.lookups();
    if (const auto* found = lookups.find_private_table(table)) {
      return &private_table_entry(connection_, *this, found->first, found->second);
    }
    if (!lookup.GetAtClause()) {
      lookups.note_request(table);
      const Relation* relation = connection_.session().snapshot().find(table);
      if (relation == nullptr) return nullptr;
      const Relation* shown = connection_.capture_errors([&] { return lookups.version_to_read(*relation); });
      return shown != nullptr ? &table_entry(connection_, *this, *shown, shown != relation) : nullptr;
    }
    return connection_.capture_errors([&] {
      const AsOf as_of = parse_at_clause(transaction.GetContext(), *lookup.GetAtClause());
      // Until that time has passed, each commit makes it name a later version.
      if (as_of.timestamp > connection_.session().database().environment().now())
        ask_for_time(transaction.GetContext());
      const SnapshotPtr snapshot = snapshot_with_table_at(connection_.session().database().log(), table, as_of);
      return &table_entry(connection_, *this, relation_as_of(*snapshot, table), true);
    });
  }

  void Scan(CatalogType kind, const std::function<void(CatalogEntry&)>& visit) override {
    if (kind != CatalogType::TABLE_ENTRY) return;
    for (const auto& [table, relation] : connection_.session().snapshot().relations) {
      if (!StringUtil::CIEquals(QualifiedName::parse(table).schema, name)) continue;
      visit(table_entry(connection_, *this, relation, false));
    }
  }
  void Scan(ClientContext& /*context*/, CatalogType kind, const std::function<void(CatalogEntry&)>& visit) override {
    Scan(kind, visit);
  }

  MaybeEntry CreateTable(CatalogTransaction /*transaction*/, duckdb::BoundCreateTableInfo& info) override {
    connection_.capture_errors([&] { create_table(connection_.session(), name, info.Base()); });
    return nullptr;
  }

  void DropEntry(ClientContext& /*context*/, duckdb::DropInfo& info) override {
    connection_.capture_errors([&] {
      const std::string table = stored_name(info.name);
      const Relation& relation = connection_.session().snapshot().at(table);
      if ((info.type == CatalogType::VIEW_ENTRY) != (relation.view != nullptr)) {
        throw InvalidInputError(fmt::format("{} is a {}", relation.name, relation.kind()),
                                relation.view ? "use DROP MATERIALIZED VIEW" : "use DROP TABLE");
      }
      drop_relation(connection_.session(), table, info.cascade);
    });
  }

  void Alter(CatalogTransaction /*transaction*/, duckdb::AlterInfo& info) override {
    connection_.capture_errors([&] { run_alter(connection_, stored_name(info.name), info); });
  }
  MaybeEntry CreateView(CatalogTransaction /*transaction*/, duckdb::CreateViewInfo& /*info*/) override {
    connection_.refuse("CREATE VIEW", "use CREATE MATERIALIZED VIEW, or CREATE TEMP VIEW for one that is not stored");
  }
  MaybeEntry CreateFunction(CatalogTransaction /*transaction*/, duckdb::CreateFunctionInfo& /*info*/) override {
    connection_.refuse("CREATE MACRO", "use CREATE TEMP MACRO");
  }
  MaybeEntry CreateSequence(CatalogTransaction /*transaction*/, duckdb::CreateSequenceInfo& /*info*/) override {
    connection_.refuse("CREATE SEQUENCE", "number the rows with row_number(), or use uuid()");
  }
  MaybeEntry CreateType(CatalogTransaction /*transaction*/, duckdb::CreateTypeInfo& /*info*/) override {
    connection_.refuse("CREATE TYPE", "write the type out, as in ENUM ('a', 'b'), or use CREATE TEMP TYPE");
  }
  MaybeEntry CreateIndex(CatalogTransaction /*transaction*/, duckdb::CreateIndexInfo& /*info*/,
                         duckdb::TableCatalogEntry& /*table*/) override {
    refuse_entry();
  }
  MaybeEntry CreateTableFunction(CatalogTransaction /*transaction*/,
                                 duckdb::CreateTableFunctionInfo& /*info*/) override {
    refuse_entry();
  }
  MaybeEntry CreateCopyFunction(CatalogTransaction /*transaction*/, duckdb::CreateCopyFunctionInfo& /*info*/) override {
    refuse_entry();
  }
  MaybeEntry CreatePragmaFunction(CatalogTransaction /*transaction*/,
                                  duckdb::CreatePragmaFunctionInfo& /*info*/) override {
    refuse_entry();
  }
  MaybeEntry CreateCollation(CatalogTransaction /*transaction*/, duckdb::CreateCollationInfo& /*info*/) override {
    refuse_entry();
  }

 private:
  [[noreturn]] void refuse_entry() { connection_.refuse("this kind of object", "a lake stores tables and views"); }
  std::string qualified(const std::string& table) const { return QualifiedName{name, table}.text(); }
  std::string stored_name(const std::string& table) const {
    if (connection_.lookups().find_private_table(qualified(table)) == nullptr) return qualified(table);
    throw InvalidInputError(table + " was passed in tables=, and is not in the lake", "leave it out of tables=");
  }

  Connection& connection_;
};

}  // namespace

duckdb::SchemaCatalogEntry& schema_entry(Connection& connection, duckdb::Catalog& catalog, const std::string& name) {
  return connection.entry<LakeSchema>("schema " + StringUtil::Lower(name), [&] {
    duckdb::CreateSchemaInfo info;
    info.schema = StringUtil::CIEquals(name, default_schema) ? default_schema : name;
    return std::make_unique<LakeSchema>(connection, catalog, info);
  });
}

}  // namespace lakelet
