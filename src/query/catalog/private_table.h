// A table that the caller passed to one call, as DuckDB sees it.
#pragma once

#include "query/catalog/table_entry.h"
#include "query/connection.h"

namespace lakelet {

TableEntry& private_table_entry(Connection& connection, duckdb::SchemaCatalogEntry& parent, const std::string& name,
                                const BufferedRows& rows);

}  // namespace lakelet
