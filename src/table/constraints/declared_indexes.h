// The indexes that a table declares with CREATE INDEX or UNIQUE. They are part of the table, like its key index, so
// every version has them, and the runs of writers that edit other rows apply in any order.
//
// Entries: the values of the indexed fields, and then the primary key, or without one the row id. A row whose first
//          value is NULL has none. The indexes that views keep for themselves have the same entries.
// Cost:    a change reads those fields of the rows that it touches, and sorts them. A unique index probes each new
//          value.
#pragma once

#include "table/net_change.h"

namespace lakelet {

/// The fields that the entries of an index on `key` are made of, once each.
FieldIds index_fields(const FieldIds& key, const FieldIds& pk);

/// The entries that a table's rows, or the changes of a history, give to an index on `key`.
struct IndexEntries {
  /// Null if there are none.
  RunPtr run{};
  std::uint64_t rows_read = 0;
};
IndexEntries index_entries(Workspace& workspace, const TableVersion& table, const FieldIds& key);
IndexEntries index_entries(Workspace& workspace, const TableHistory& history, const FieldIds& key);
/// For a table with a primary key. `read` gives a change of its `index_fields`.
IndexEntries index_entries(Workspace& workspace, const Schema& schema, const FieldIds& key, const ChangeReader& read);

/// Gives `change` its runs for the indexes that the table has after it, and builds those that are new.
/// Throws ConstraintError if two rows would have the same values in a unique one. `name` is for messages.
void index_change(Workspace& workspace, const std::string& name, const TablePtr& table, Change& change);

/// Describes values that `added` inserts and that several rows of `table` have, as "email = 'a'". `table` includes
/// `added`, which is a run of its index on `key`.
std::optional<std::string> find_duplicate_values(Workspace& workspace, const TableVersion& table, const FieldIds& key,
                                                 const RunPtr& added);

}  // namespace lakelet
