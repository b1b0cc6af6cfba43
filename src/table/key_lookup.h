// Answers a scan's equality and IN filters from a table's key index, or from an index that it declares.
#pragma once

#include "table/table_scan.h"

namespace lakelet {

/// Returns a set of live rows that includes all that pass the request's filters. Returns nothing if the filters name no
/// keys, or so many that a scan is faster.
std::optional<RowIdSet> look_up_keys(Workspace& workspace, const TableVersion& table, const ScanRequest& request);

}  // namespace lakelet
