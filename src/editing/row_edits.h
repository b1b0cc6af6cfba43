// A table's one-call writes of rows. Each adds its changes to the session's transaction.
#pragma once

#include "columnar/row_source.h"
#include "lakelet/edits.h"
#include "query/session.h"

namespace lakelet {

/// Inserts rows through `writer`, matching their columns to its table's by name.
void insert_rows(Session& session, ChangeWriter& writer, RowSource& rows, const PartitionValues& partition_values = {});

void append_rows(Session& session, const std::string& name, RowSource& rows,
                 const PartitionValues& partition_values = {});
void overwrite_rows(Session& session, const std::string& name, RowSource& rows, const Filter& filter);
/// Replaces all rows, and writes only the difference, so that views of the table do only that much work. The columns
/// are matched by position.
void overwrite_with_difference(Session& session, const std::string& name, RowSource& rows);
void delete_all_rows(Session& session, const std::string& name);
/// `delete_rows` and `patch_rows` return how many rows passed the filter.
std::uint64_t delete_rows(Session& session, const std::string& name, const Filter& filter);
std::uint64_t patch_rows(Session& session, const std::string& name, const Filter& filter, const Assignments& set);

/// Brings back the table as it was, with its columns and row ids.
void restore_table(Session& session, const std::string& name, Version version);

}  // namespace lakelet
