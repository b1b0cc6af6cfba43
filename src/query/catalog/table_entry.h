// What the lake's tables and a call's own tables have in common as DuckDB catalog entries.
#pragma once

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/storage/table_storage_info.hpp>

#include "table/schema.h"

namespace lakelet {

class TableEntry : public duckdb::TableCatalogEntry {
 public:
  TableEntry(duckdb::SchemaCatalogEntry& parent, const std::string& table, const Schema& columns_and_key);

  /// Gives no statistics: bounds are loose after deletes, and DuckDB would answer min and max from them.
  duckdb::unique_ptr<duckdb::BaseStatistics> GetStatistics(ClientContext& /*context*/,
                                                           duckdb::column_t /*column*/) override {
    return nullptr;
  }
  duckdb::TableStorageInfo GetStorageInfo(ClientContext& /*context*/) override { return storage_; }

  /// Sets the comment that the catalog's views show for the table, or for one of its columns.
  void set_comment(const std::optional<std::string>& column, const std::string& text);

 private:
  duckdb::TableStorageInfo storage_;
};

/// DuckDB copies a plan by serialising it, which a scan of data in memory cannot do. This tells it not to try.
void forbid_copying(duckdb::TableFunction& scan);

}  // namespace lakelet
