// DuckDB binds INSERT ... ON CONFLICT as a MERGE INTO over a DISTINCT ON and a join with the table. Its DISTINCT ON
// cannot spill text, and its join may read every key of the table. So both are taken out of the plan, and the merge
// operator pairs the rows itself.
#pragma once

#include <duckdb/main/config.hpp>
#include <duckdb/parser/sql_statement.hpp>

#include "table/schema.h"

namespace lakelet {

/// Whether the running statement is such an upsert into a table with that schema. A key with a collation keeps the
/// join, since the key index compares text by its bytes.
bool is_upsert_without_a_join(ClientContext& context, const Schema& schema);

/// Registers the rewrite. The merge operator of such a statement then gets each new row, a NULL for each of the table's
/// fields and for the row id, and the row's key in the table's types. It fills the NULLs in with the stored row.
void plan_upserts_without_a_join(duckdb::DBConfig& config);

/// Spells the columns that such a statement lists as its table does. DuckDB would give a column in another letter case
/// its default in place of its values. Any other statement stays as it is.
void respell_upsert_columns(ClientContext& context, duckdb::SQLStatement& statement);

}  // namespace lakelet
