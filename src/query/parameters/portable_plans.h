// Says which of DuckDB's plans can be run again by another connection, after the one that made them has ended.
//
// DuckDB itself keeps no plan that has a scan, and never moves one. So whatever is not known to bear that is refused.
#pragma once

#include <duckdb/execution/physical_operator.hpp>

#include "columnar/duckdb.h"

namespace lakelet {

/// Whether a plan that is bound but not optimized reads only the present versions of the lake's tables, and has no
/// expression that holds on to its connection.
bool is_portable(LogicalOperator& plan);
/// Whether `forget_execution` can take out of each operator all that an execution leaves there.
bool is_portable(const duckdb::PhysicalOperator& plan);

/// Call it once the executor is gone, and while its connection still lives.
void forget_execution(duckdb::PhysicalOperator& plan);

}  // namespace lakelet
