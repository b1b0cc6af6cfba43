// The net changes between two versions of a table, as rows with `_row_id` and `_change_kind`.
#pragma once

#include "query/session.h"

namespace lakelet {

/// For two committed versions of one table. If the commits between them have expired, the versions are compared.
TableHistory history_between(Log& log, const Snapshot& earlier, const Snapshot& later, const std::string& table_id);

/// Those that are named, or else all. InvalidInputError for one that was renamed or retyped between the versions.
Fields comparable_columns(const std::string& table_name, const TableHistory& history,
                          const std::optional<std::vector<std::string>>& names);

/// The columns, then `_row_id` and `_change_kind`.
Fields change_fields(Fields columns);

/// In the order of their row ids. `filter` is a SQL expression, and keeps both halves of an update if one passes.
BufferedRows read_changes(Connection& connection, const std::string& table_name, const TableHistory& history,
                          const Fields& columns, const std::optional<std::string>& filter);

}  // namespace lakelet
