// What duckdb_tables(), duckdb_views(), information_schema and the like list of a lake.
#pragma once

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>

#include "query/connection.h"

namespace lakelet {

/// Visits the schema's entries that DuckDB keeps together with those of `type`, with their comments. Both kinds of view
/// are listed as views, and the tag `kind` tells them apart. Checks are left out. Any thread of a query may call it.
void list_entries(Connection& connection, duckdb::SchemaCatalogEntry& schema, duckdb::CatalogType type,
                  const std::function<void(duckdb::CatalogEntry&)>& visit);

/// Makes information_schema.tables give a materialized view the type MATERIALIZED VIEW.
void adapt_information_schema(duckdb::DatabaseInstance& instance);

/// DuckDB's SHOW ALL TABLES, with the further columns `kind` and `comment`.
extern const char* const show_all_tables;

}  // namespace lakelet
