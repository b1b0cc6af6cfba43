#include "query/catalog/lake_schema.h"

#include <duckdb/parser/parsed_data/alter_info.hpp>
#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/parser/parsed_data/drop_info.hpp>
#include <duckdb/planner/parsed_data/bound_create_table_info.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>

#include "catalog/history.h"
#include "query/alter_statement.h"
#include "query/altering/index_statements.h"
#include "query/catalog/index_entry.h"
#include "query/catalog/lake_table.h"
#include "query/catalog/private_table.h"
#include "query/definitions.h"
#include "query/objects/catalog_listing.h"
#include "query/objects/object_entries.h"
#include "query/objects/object_statements.h"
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
    if (lookup.GetCatalogType() == CatalogType::INDEX_ENTRY) {
      const std::optional<NamedIndex> index =
          find_index(connection_.session().snapshot(), {name, lookup.GetEntryName()});
      return index ? &index_entry(connection_, *this, *index) : nullptr;
    }
    const std::optional<ObjectKind> kind = object_kind_of(lookup.GetCatalogType());
    if (!kind) return nullptr;
    // query/objects/object_entries.h explains the names with dots.
    std::string entry = lookup.GetEntryName();
    const bool skips_private = entry.ends_with('.');
    if (skips_private) entry.pop_back();
    const bool has_dot = entry.find('.') != std::string::npos;
    return connection_.capture_errors([&]() -> MaybeEntry {
      if (kind != ObjectKind::plain_view) {
        return has_dot ? look_up_past_object(connection_, *this, entry)
                       : look_up_object(connection_, *this, *kind, entry);
      }
      if (has_dot) return nullptr;
      const auto* found = skips_private ? nullptr : connection_.lookups().find_private_table(qualified(entry));
      if (found != nullptr) return &private_table_entry(connection_, *this, found->first, found->second);
      return lookup.GetAtClause() ? past_relation(transaction.GetContext(), entry, *lookup.GetAtClause())
                                  : present_relation(entry);
    });
  }

  void Scan(CatalogType kind, const std::function<void(CatalogEntry&)>& visit) override {
    list_entries(connection_, *this, kind, visit);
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
      if (info.type == CatalogType::INDEX_ENTRY) return drop_index(connection_.session(), {name, info.name});
      if (const ObjectKind kind = object_kind_of(info.type).value(); kind != ObjectKind::plain_view)
        return drop_with_users(connection_.session(), object_key(kind, qualified(info.name)), info.cascade);
      const std::string table = stored_name(info.name);
      const Relation* relation = connection_.session().snapshot().find(table);
      if (relation == nullptr && info.type != CatalogType::VIEW_ENTRY)
        throw InvalidInputError(table + " is a plain view", "use DROP VIEW");
      if (relation != nullptr && (info.type == CatalogType::VIEW_ENTRY) != (relation->view != nullptr)) {
        throw InvalidInputError(fmt::format("{} is a {}", relation->name, relation->kind()),
                                relation->view ? "use DROP MATERIALIZED VIEW" : "use DROP TABLE");
      }
      drop_relation(connection_.session(), table, info.cascade);
    });
  }

  void Alter(CatalogTransaction /*transaction*/, duckdb::AlterInfo& info) override {
    connection_.capture_errors([&] {
      if (const auto* creation = dynamic_cast<const IndexCreation*>(&info))
        return create_index(connection_.session(), stored_name(info.name), *creation->statement);
      if (info.GetCatalogType() == CatalogType::INDEX_ENTRY)
        throw UnsupportedError("an index of a lake has no comment", "put it on the index's table or column");
      if (info.type != duckdb::AlterType::SET_COMMENT && info.type != duckdb::AlterType::SET_COLUMN_COMMENT)
        return run_alter(connection_, stored_name(info.name), info);
      const bool is_relation = object_kind_of(info.GetCatalogType()) == ObjectKind::plain_view;
      run_comment(connection_.session(), is_relation ? stored_name(info.name) : qualified(info.name), info);
    });
  }
  // Only EXPLAIN ANALYZE reaches these two, since commands/script.cpp runs such statements itself.
  MaybeEntry CreateView(CatalogTransaction /*transaction*/, duckdb::CreateViewInfo& /*info*/) override {
    connection_.refuse("CREATE VIEW within another statement", "run it by itself");
  }
  MaybeEntry CreateFunction(CatalogTransaction /*transaction*/, duckdb::CreateFunctionInfo& /*info*/) override {
    connection_.refuse("CREATE MACRO within another statement", "run it by itself");
  }
  MaybeEntry CreateSequence(CatalogTransaction /*transaction*/, duckdb::CreateSequenceInfo& /*info*/) override {
    connection_.refuse("CREATE SEQUENCE", "number the rows with row_number(), or use uuid()");
  }
  MaybeEntry CreateType(CatalogTransaction /*transaction*/, duckdb::CreateTypeInfo& info) override {
    connection_.capture_errors([&] { create_type(connection_.session(), name, info); });
    return nullptr;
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
  MaybeEntry present_relation(const std::string& entry) {
    const LookupScope& lookups = connection_.lookups();
    const Relation* relation = connection_.session().snapshot().find(qualified(entry));
    if (relation == nullptr) {
      if (CatalogEntry* view = look_up_object(connection_, *this, ObjectKind::plain_view, entry)) return view;
    }
    lookups.note_request(qualified(entry));
    const Relation* shown = relation != nullptr ? lookups.version_to_read(*relation) : nullptr;
    return shown != nullptr ? &table_entry(connection_, *this, *shown, shown != relation) : nullptr;
  }

  MaybeEntry past_relation(ClientContext& context, const std::string& entry, const duckdb::BoundAtClause& clause) {
    const AsOf as_of = parse_at_clause(context, clause);
    Database& database = connection_.session().database();
    // Until that time has passed, each commit makes it name a later version.
    if (as_of.timestamp > database.environment().now()) ask_for_time(context);
    const std::string table = qualified(entry);
    const SnapshotPtr snapshot = snapshot_with_table_at(database.log(), table, as_of);
    if (const ObjectPtr view = find_object(*snapshot, ObjectKind::plain_view, table))
      return &past_view_entry(connection_, *this, view, snapshot);
    // For a plain view in this schema, the binder goes on to main.
    if (snapshot->find(table) == nullptr && has_key(*snapshot, relation_key(entry))) return nullptr;
    return &table_entry(connection_, *this, relation_as_of(*snapshot, table), true);
  }

  [[noreturn]] void refuse_entry() {
    connection_.refuse("this kind of object", "a lake stores tables, indexes, views, macros and types");
  }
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
