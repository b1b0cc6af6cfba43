// Steers DuckDB around the plans for which it gives wrong rows. Those of ASOF joins are in as_of_joins.h.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Call it before any optimizer. The plan's meaning stays the same.
void avoid_known_faults(LogicalOperator& plan);

/// Call it after the optimizers. A join offers its Bloom filter to a scan before it has filled it. That is safe only if
/// the scan waits for the join, which it does not if something between the two, such as an aggregate, collects its
/// rows.
void withhold_early_bloom_filters(LogicalOperator& plan);

}  // namespace lakelet
