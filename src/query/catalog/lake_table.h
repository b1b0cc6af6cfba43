// One version of one of the lake's tables, as DuckDB sees it, and the parallel scan of it.
#pragma once

#include "query/catalog/table_entry.h"
#include "query/connection.h"

namespace duckdb {
class LogicalGet;
}

namespace lakelet {

/// What a scan reads once it runs. A plan that is used again gets this anew each time.
struct ScanInput {
  std::string name;
  TablePtr table;
  /// Filters beside those of the plan, by position among the scan's columns.
  duckdb::TableFilterSet filters{};
  /// Whether the plan is known to want none of the rows.
  bool is_empty = false;
};

class LakeTable final : public TableEntry {
 public:
  LakeTable(duckdb::SchemaCatalogEntry& parent, Relation relation, bool pinned);

  /// Returns the table that `scan` reads, or null if that is not one of the lake's.
  static const LakeTable* of(const duckdb::LogicalGet& scan);

  /// For these two, `scan` must read one of the lake's tables.
  static std::shared_ptr<ScanInput> input_of(const duckdb::LogicalGet& scan);
  /// Keeps the optimizer from relying on the table never having more rows than now.
  static void allow_growth(duckdb::LogicalGet& scan);

  const Relation& relation() const { return relation_; }
  /// Whether it is a fixed version: one that the query named with AT, or that `LookupScope::version_to_read` gave.
  bool pinned() const { return pinned_; }
  /// The stored field behind one of DuckDB's column ids. Null for the row id, and for its stand-in for "any column".
  const Field* field(duckdb::column_t column) const;
  static bool is_row_id(duckdb::column_t column);

  using TableEntry::GetScanFunction;
  duckdb::TableFunction GetScanFunction(ClientContext& context,
                                        duckdb::unique_ptr<duckdb::FunctionData>& binding) override;
  duckdb::TableStorageInfo GetStorageInfo(ClientContext& context) override;
  duckdb::virtual_column_map_t GetVirtualColumns() const override;
  duckdb::vector<duckdb::column_t> GetRowIdColumns() const override;
  /// A patch needs only the columns that it sets, so this adds none.
  void BindUpdateConstraints(duckdb::Binder& /*binder*/, duckdb::LogicalGet& /*scan*/,
                             duckdb::LogicalProjection& /*values*/, duckdb::LogicalUpdate& /*update*/,
                             ClientContext& /*context*/) override {}

 private:
  Relation relation_;
  bool pinned_;
};

/// Returns the table's fragments that `query`, a SELECT of some of its rows, may have to read.
Fragments fragments_for(Connection& connection, const TableVersion& table, const std::string& query);

LakeTable& table_entry(Connection& connection, duckdb::SchemaCatalogEntry& parent, const Relation& relation,
                       bool pinned);

}  // namespace lakelet
