// Finds out which of a view's columns an edit has left as they were, by comparing its old rows with its new ones. The
// answer only decides how little is written: row_matching.h gives the right rows whatever it is.
//
// Cost: two scans of both tables, and a sketch of fixed size for each column.
#pragma once

#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

struct ColumnMatch {
  /// The new columns. Those that go on from an old one have its id, and the others have ids that were never used.
  Schema schema;
  /// The columns that go on with other values in some rows. Those that differ in far fewer rows than others form a
  /// group of their own, which comes first.
  std::vector<FieldIds> changed{};
};

/// Does the work on the old rows and that on the new ones side by side, if the rows are worth a thread.
void work_on_both(Workspace& workspace, std::uint64_t rows, const std::function<void()>& on_old,
                  const std::function<void()>& on_fresh);

/// Gives the columns of `wanted` the ids of those in `old` that have the same name and type, and new ids otherwise.
Schema match_by_name(const Schema& old, Schema wanted);

/// Also finds the columns that were renamed, and those whose values changed.
ColumnMatch match_columns(Workspace& workspace, const TableVersion& old, const TableVersion& fresh);

}  // namespace lakelet
