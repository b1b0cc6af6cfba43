// Keeps ASOF joins away from the faults of DuckDB 1.5.1's own operators for them.
//
// Its sort-merge operator hangs on a RIGHT or FULL join if a hash partition has no left rows, and pairs rows whose time
// or key is NULL. Its nested loop, which it takes for a further condition, can crash or leave that condition out. So
// the first gets only the joins and rows that it handles well, and other joins are built from windows.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Rewrites the joins below the plan's root. Call it after the optimizers, as no filter passes down through a window.
void rewrite_as_of_joins(LogicalOperator& plan);

}  // namespace lakelet
