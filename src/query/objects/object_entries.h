// The lake's plain views, macros and types as DuckDB's binder finds them.
//
// The binder writes a view or a macro out, and then looks up the names in it like those of the statement. Where that
// would find something else than the lake's own, an entry has other names in their place, which no stored name can be:
//
//   "orders."            the lake's `orders`, though a TEMP object or a table of the call has that name
//   "7.sales.macro f"    the macro `f` at version 7, for a view in the schema `sales` that is read AT that version
#pragma once

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>

#include "catalog/sql_object.h"
#include "query/connection.h"

namespace lakelet {

/// The kind of object that DuckDB looks for under that type, if a lake can have one.
std::optional<ObjectKind> object_kind_of(duckdb::CatalogType type);

/// Whether DuckDB's system or temp catalog has something of that kind and name.
bool is_in_catalog(Connection& connection, const char* catalog, ObjectKind kind, const std::string& name);
/// Whether the connection's SQL finds a TEMP object or a table of the call under that name, which has no schema.
bool is_shadowed(Connection& connection, ObjectKind kind, const std::string& name);

/// Looks up a plain view, a macro or a type in `schema`, and notes its use. Returns null if there is none.
duckdb::CatalogEntry* look_up_object(Connection& connection, duckdb::SchemaCatalogEntry& schema, ObjectKind kind,
                                     const std::string& name);
/// Looks up a macro or a type under a name that an entry of the past has put in place of its own.
duckdb::CatalogEntry* look_up_past_object(Connection& connection, duckdb::SchemaCatalogEntry& schema,
                                          const std::string& name);

duckdb::CatalogEntry& object_entry(Connection& connection, duckdb::SchemaCatalogEntry& schema, const ObjectPtr& object);
/// The entry of a plain view of `past`, which calls the macros and uses the types of that snapshot.
duckdb::CatalogEntry& past_view_entry(Connection& connection, duckdb::SchemaCatalogEntry& schema, const ObjectPtr& view,
                                      const SnapshotPtr& past);

}  // namespace lakelet
