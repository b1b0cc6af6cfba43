// The net changes between two versions of a table, as rows with `_row_id` and `_change_kind`.
#pragma once

#include "query/session.h"

namespace lakelet {

/// Finds the changes between two committed versions of a table. If those commits have expired, it compares the two.
TableHistory history_between(Log& log, const Snapshot& earlier, const Snapshot& later, const std::string& table_id);

/// Returns the named columns, or else all. Throws InvalidInputError for one renamed or retyped between the versions.
Fields comparable_columns(const std::string& table_name, const TableHistory& history,
                          const std::optional<std::vector<std::string>>& names);

/// Appends `_row_id` and `_change_kind` to the columns.
Fields change_fields(Fields columns);

/// Reads the changes in row id order. `filter` is a SQL expression, and keeps both halves of an update if one passes.
BufferedRows read_changes(Connection& connection, const std::string& table_name, const TableHistory& history,
                          const Fields& columns, const std::optional<std::string>& filter);

}  // namespace lakelet
