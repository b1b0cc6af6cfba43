#include "query/catalog/lake_catalog.h"

#include <duckdb/main/attached_database.hpp>
#include <duckdb/parser/parsed_data/alter_table_info.hpp>
#include <duckdb/parser/parsed_data/create_index_info.hpp>
#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/parser/parsed_data/drop_info.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/planner/operator/logical_simple.hpp>
#include <duckdb/storage/database_size.hpp>
#include <duckdb/storage/storage_extension.hpp>
#include <duckdb/transaction/transaction.hpp>
#include <duckdb/transaction/transaction_manager.hpp>

#include "query/altering/index_statements.h"
#include "query/catalog/lake_schema.h"
#include "query/definitions.h"
#include "query/merge_operator.h"
#include "query/upsert_planning.h"
#include "query/write_operators.h"

namespace lakelet {
namespace {

using duckdb::CatalogTransaction;
using duckdb::optional_ptr;
using duckdb::PhysicalOperator;
using duckdb::PhysicalPlanGenerator;

class LakeCatalog final : public duckdb::Catalog {
 public:
  using Catalog::Catalog;
  using Catalog::Initialize;
  using Catalog::PlanDelete;
  using Catalog::PlanUpdate;

  void Initialize(bool /*load_builtin*/) override {}
  std::string GetCatalogType() override { return catalog_name; }
  bool SupportsTimeTravel() const override { return true; }
  bool InMemory() override { return false; }
  std::string GetDBPath() override { return ""; }
  duckdb::DatabaseSize GetDatabaseSize(ClientContext& /*context*/) override { return {}; }

  optional_ptr<duckdb::CatalogEntry> CreateSchema(CatalogTransaction transaction,
                                                  duckdb::CreateSchemaInfo& info) override {
    Connection& connection = Connection::of(transaction.GetContext());
    if (has_schema(connection.session().snapshot(), info.schema)) {
      if (info.on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT) return nullptr;
      throw duckdb::CatalogException::EntryAlreadyExists(duckdb::CatalogType::SCHEMA_ENTRY, info.schema);
    }
    connection.capture_errors([&] { connection.session().writable_transaction().create_schema(info.schema); });
    return &schema_entry(connection, *this, info.schema);
  }

  optional_ptr<duckdb::SchemaCatalogEntry> LookupSchema(CatalogTransaction transaction,
                                                        const duckdb::EntryLookupInfo& lookup,
                                                        duckdb::OnEntryNotFound if_not_found) override {
    Connection& connection = Connection::of(transaction.GetContext());
    const std::string& name = lookup.GetEntryName();
    // A schema that has since been dropped may have held an old version.
    if (has_schema(connection.session().snapshot(), name) || lookup.GetAtClause()) {
      return &schema_entry(connection, *this, name);
    }
    if (if_not_found == duckdb::OnEntryNotFound::RETURN_NULL) return nullptr;
    throw duckdb::CatalogException::MissingEntry(lookup, "");
  }

  void ScanSchemas(ClientContext& context, std::function<void(duckdb::SchemaCatalogEntry&)> visit) override {
    Connection& connection = Connection::of(context);
    visit(schema_entry(connection, *this, default_schema));
    for (const std::string& name : connection.session().snapshot().schemas)
      visit(schema_entry(connection, *this, name));
  }

  PhysicalOperator& PlanCreateTableAs(ClientContext& /*context*/, PhysicalPlanGenerator& planner,
                                      duckdb::LogicalCreateTable& statement, PhysicalOperator& rows) override {
    return plan_create_table_as(planner, statement, rows);
  }
  PhysicalOperator& PlanInsert(ClientContext& context, PhysicalPlanGenerator& planner, duckdb::LogicalInsert& statement,
                               optional_ptr<PhysicalOperator> rows) override {
    return Connection::of(context).capture_errors([&]() -> auto& { return plan_insert(planner, statement, *rows); });
  }
  PhysicalOperator& PlanDelete(ClientContext& context, PhysicalPlanGenerator& planner, duckdb::LogicalDelete& statement,
                               PhysicalOperator& rows) override {
    return Connection::of(context).capture_errors([&]() -> auto& { return plan_delete(planner, statement, rows); });
  }
  PhysicalOperator& PlanUpdate(ClientContext& context, PhysicalPlanGenerator& planner, duckdb::LogicalUpdate& statement,
                               PhysicalOperator& rows) override {
    return Connection::of(context).capture_errors([&]() -> auto& { return plan_update(planner, statement, rows); });
  }
  PhysicalOperator& PlanMergeInto(ClientContext& context, PhysicalPlanGenerator& planner,
                                  duckdb::LogicalMergeInto& statement, PhysicalOperator& rows) override {
    return Connection::of(context).capture_errors([&]() -> auto& { return plan_merge(planner, statement, rows); });
  }
  duckdb::unique_ptr<LogicalOperator> BindAlterAddIndex(duckdb::Binder& /*binder*/,
                                                        duckdb::TableCatalogEntry& /*table*/,
                                                        duckdb::unique_ptr<LogicalOperator> /*plan*/,
                                                        duckdb::unique_ptr<duckdb::CreateIndexInfo> /*index*/,
                                                        duckdb::unique_ptr<duckdb::AlterTableInfo> alter) override {
    // The lake builds the index itself, so this is an ALTER like any other.
    return make_uniq<duckdb::LogicalSimple>(duckdb::LogicalOperatorType::LOGICAL_ALTER, std::move(alter));
  }
  duckdb::unique_ptr<LogicalOperator> BindCreateIndex(duckdb::Binder& /*binder*/, duckdb::CreateStatement& statement,
                                                      duckdb::TableCatalogEntry& table,
                                                      duckdb::unique_ptr<LogicalOperator> /*plan*/) override {
    const duckdb::AlterEntryData target(GetName(), table.schema.name, table.name,
                                        duckdb::OnEntryNotFound::THROW_EXCEPTION);
    return make_uniq<duckdb::LogicalSimple>(
        duckdb::LogicalOperatorType::LOGICAL_ALTER,
        make_uniq<IndexCreation>(target, statement.info->Cast<duckdb::CreateIndexInfo>()));
  }

 private:
  static bool has_schema(const Snapshot& snapshot, const std::string& name) {
    return StringUtil::CIEquals(name, default_schema) || snapshot.schemas.contains(name);
  }

  void DropSchema(ClientContext& context, duckdb::DropInfo& info) override {
    Connection& connection = Connection::of(context);
    if (has_schema(connection.session().snapshot(), info.name)) {
      connection.capture_errors([&] { drop_schema(connection.session(), info.name, info.cascade); });
    } else if (info.if_not_found == duckdb::OnEntryNotFound::THROW_EXCEPTION) {
      throw duckdb::CatalogException::MissingEntry(duckdb::CatalogType::SCHEMA_ENTRY, info.name, "");
    }
  }
};

/// DuckDB wants a transaction for each database that a query touches. These do nothing, since the session commits.
class TokenTransactions final : public duckdb::TransactionManager {
 public:
  using TransactionManager::TransactionManager;

  duckdb::Transaction& StartTransaction(ClientContext& context) override {
    const std::scoped_lock lock(mutex_);
    return tokens_.emplace_back(*this, context);
  }
  duckdb::ErrorData CommitTransaction(ClientContext& /*context*/, duckdb::Transaction& token) override {
    RollbackTransaction(token);
    return {};
  }
  void RollbackTransaction(duckdb::Transaction& token) override {
    const std::scoped_lock lock(mutex_);
    tokens_.remove_if([&](const duckdb::Transaction& held) { return &held == &token; });
  }
  void Checkpoint(ClientContext& /*context*/, bool /*force*/) override {}

 private:
  std::mutex mutex_;
  std::list<duckdb::Transaction> tokens_;
};

}  // namespace

void use_lake_catalog(duckdb::DBConfig& config) {
  auto extension = duckdb::make_shared_ptr<duckdb::StorageExtension>();
  extension->attach = [](optional_ptr<duckdb::StorageExtensionInfo>, ClientContext&, duckdb::AttachedDatabase& database,
                         const std::string&, duckdb::AttachInfo&,
                         duckdb::AttachOptions&) -> duckdb::unique_ptr<duckdb::Catalog> {
    return make_uniq<LakeCatalog>(database);
  };
  extension->create_transaction_manager = [](optional_ptr<duckdb::StorageExtensionInfo>,
                                             duckdb::AttachedDatabase& database,
                                             duckdb::Catalog&) -> duckdb::unique_ptr<duckdb::TransactionManager> {
    return make_uniq<TokenTransactions>(database);
  };
  duckdb::StorageExtension::Register(config, catalog_name, std::move(extension));
  config.options.database_type = catalog_name;
  plan_upserts_without_a_join(config);
}

}  // namespace lakelet
