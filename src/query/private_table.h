// A table that the caller passed to one call, as DuckDB sees it.
#pragma once

#include "query/connection.h"
#include "query/table_entry.h"

namespace lakelet {

TableEntry& private_table_entry(Connection& connection, duckdb::SchemaCatalogEntry& parent, const std::string& name,
                                const BufferedRows& rows);

}  // namespace lakelet
