// Answers a scan's equality and IN filters on a table's key from its key index.
#pragma once

#include "table/table_scan.h"

namespace lakelet {

/// Live rows that include all that pass the request's filters. None if those name no keys, or so many that a scan is
/// faster.
std::optional<RowIdSet> look_up_keys(Workspace& workspace, const TableVersion& table, const ScanRequest& request);

}  // namespace lakelet
