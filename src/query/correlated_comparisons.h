// Steers DuckDB's optimizer around a fault with correlated subqueries.
//
// It tries to turn such a subquery into a plain join, one comparison at a time, and gives up at a `<`. If it has passed
// a `<>` by then, it leaves that one applied twice, so that NOT EXISTS keeps rows which have a partner. It does not try
// unless each comparison is between two bare columns.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// Call it before any optimizer. The plan's meaning stays the same.
void guard_correlated_comparisons(LogicalOperator& plan);

}  // namespace lakelet
