// One of the lake's schemas, as DuckDB's binder sees it.
#pragma once

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>

#include "query/connection.h"

namespace lakelet {

duckdb::SchemaCatalogEntry& schema_entry(Connection& connection, duckdb::Catalog& catalog, const std::string& name);

}  // namespace lakelet
