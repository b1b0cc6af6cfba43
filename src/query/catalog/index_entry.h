// A table's named index as a DuckDB catalog entry, for duckdb_indexes() and for binding DROP INDEX.
#pragma once

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>

#include "catalog/objects/index_names.h"
#include "query/connection.h"

namespace lakelet {

duckdb::CatalogEntry& index_entry(Connection& connection, duckdb::SchemaCatalogEntry& parent, const NamedIndex& named);

}  // namespace lakelet
