// Keeps a table's rows within its CHECK constraints, and builds a primary key for rows that are already there.
#pragma once

#include "base/row_id_set.h"
#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

/// Throws CheckError if a row that `change` adds to `table` or patches fails a check. It reads only those rows.
/// `edited` has the rows that the change deletes or patches.
void enforce_checks(Workspace& workspace, const std::string& name, const TableVersion& table, const Change& change,
                    const RowIdSet& edited);

/// Points the checks and indexes of `schema` at the fields that have replaced those of `earlier` under the same names.
void follow_replaced_fields(Schema& schema, const Schema& earlier);

/// Throws CheckError if a row fails a check whose columns had other types or values under `earlier`.
void enforce_altered_checks(Workspace& workspace, const std::string& name, const TableVersion& table,
                            const Schema& earlier);

/// Whether `schema` has a key, an index or a check that rows written under `earlier` were not held to.
bool constrains_anew(const Schema& schema, const Schema& earlier);

/// Writes the key index of a table that has just been given a primary key. Throws ConstraintError, naming the row, if
/// a key has a NULL or is there twice. Returns null if the table has no rows.
RunPtr index_new_key(Workspace& workspace, const std::string& name, const TableVersion& table);

}  // namespace lakelet
