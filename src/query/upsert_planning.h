// DuckDB binds INSERT ... ON CONFLICT as a MERGE INTO over a DISTINCT ON and a join with the table. Its DISTINCT ON
// cannot spill text, and its join may read every key of the table. So both are taken out of the plan, and the merge
// operator pairs the rows itself.
#pragma once

#include <duckdb/main/config.hpp>
#include <duckdb/parser/sql_statement.hpp>

#include "table/schema.h"

namespace duckdb {
class LogicalMergeInto;
}

namespace lakelet {

/// The fields on which the rows of such an upsert conflict. It is empty if the statement still has its join, as MERGE
/// INTO does. A key with a collation keeps the join too, since an index compares text by its bytes.
FieldIds key_of_upsert(const duckdb::LogicalMergeInto& statement, const Schema& schema);

/// Registers the rewrite. The merge operator of such a statement then gets each new row, a NULL for each of the table's
/// fields and for the row id, and the row's key in the table's types. It fills the NULLs in with the stored row.
void plan_upserts_without_a_join(duckdb::DBConfig& config);

/// Spells the columns that such a statement lists as its table does. DuckDB would give a column in another letter case
/// its default in place of its values. Any other statement stays as it is.
void respell_upsert_columns(ClientContext& context, duckdb::SQLStatement& statement);

}  // namespace lakelet
