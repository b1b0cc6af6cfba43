// Exact sums and moments of doubles inside DuckDB, so that recomputing a view rounds just as maintaining it does.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

void register_exact_sums(duckdb::DatabaseInstance& instance);

/// Puts the exact functions in place of DuckDB's `sum`, `avg`, variances, covariances and `corr`.
void make_sums_exact(LogicalOperator& plan);

}  // namespace lakelet
