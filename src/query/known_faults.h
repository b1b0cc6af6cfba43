// Steers DuckDB around two plans for which it gives wrong rows. Those of ASOF joins are in as_of_joins.h.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Call it before any optimizer. The plan's meaning stays the same.
void avoid_known_faults(LogicalOperator& plan);

}  // namespace lakelet
