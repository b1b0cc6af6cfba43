// The share of tidying that a commit does for each table that it changes. It alters no row and no row id.
#pragma once

#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

/// Merges small fragments that have piled up, or else rewrites one that is mostly edited, and takes the merging of the
/// table's runs a step further. `table` is a committed version, and `coming` what the commit is about to add to it.
TableVersion tidy_table(Workspace& workspace, TableVersion table, const Changes& coming);

}  // namespace lakelet
