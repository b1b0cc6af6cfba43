// ALTER TABLE for the fields of a struct, which may lie within other structs, lists and maps. Files know a struct only
// as a whole, so each of these writes its column anew.
#pragma once

#include <duckdb/parser/parsed_data/alter_table_info.hpp>

#include "query/schema_changes.h"

namespace lakelet {

void add_nested_field(SchemaEditor& editor, ClientContext& context, const duckdb::AddFieldInfo& statement);
void drop_nested_field(SchemaEditor& editor, const duckdb::RemoveFieldInfo& statement);
void rename_nested_field(SchemaEditor& editor, const duckdb::RenameFieldInfo& statement);

}  // namespace lakelet
