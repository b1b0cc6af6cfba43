// Merges the changes that one transaction makes to a table. Each statement adds a fragment and runs that every later
// one would have to look at, so a transaction of many would be quadratic.
#pragma once

#include <span>

#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

/// How many of the last `changes` are due to be merged; mostly none.
std::size_t changes_due(const Tuning& tuning, std::span<const ChangePtr> changes);

/// Merges the changes that `changes_due` has counted into one. Their rows have the columns of `schema`. The result
/// keeps no old values of edited rows: the version before it has them.
Change merge_changes(Workspace& workspace, const Schema& schema, std::span<const ChangePtr> changes);

}  // namespace lakelet
