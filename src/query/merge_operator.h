// The end of DuckDB's plan for MERGE INTO, which is also what it makes of ON CONFLICT. All actions go into one change.
#pragma once

#include <duckdb/execution/physical_plan_generator.hpp>

namespace lakelet {

duckdb::PhysicalOperator& plan_merge(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalMergeInto& statement,
                                     duckdb::PhysicalOperator& rows);

}  // namespace lakelet
