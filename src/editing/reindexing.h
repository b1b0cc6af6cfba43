// Follows a change of columns in a key index that is made of whole rows.
#pragma once

#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

/// Returns a run that takes back each entry of the table's key index, and adds the one that its present columns give.
/// Null if those are the same.
RunPtr reindex_rows(Workspace& workspace, const TableVersion& table);

}  // namespace lakelet
