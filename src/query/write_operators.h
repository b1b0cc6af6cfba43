// The ends of DuckDB's plans for INSERT, UPDATE, DELETE and CREATE TABLE AS. Each adds one change to the session's
// transaction, and gives the number of rows.
#pragma once

#include <duckdb/execution/physical_plan_generator.hpp>

namespace lakelet {

duckdb::PhysicalOperator& plan_create_table_as(duckdb::PhysicalPlanGenerator& planner,
                                               duckdb::LogicalCreateTable& statement, duckdb::PhysicalOperator& rows);
duckdb::PhysicalOperator& plan_insert(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalInsert& statement,
                                      duckdb::PhysicalOperator& rows);
duckdb::PhysicalOperator& plan_delete(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalDelete& statement,
                                      duckdb::PhysicalOperator& rows);
duckdb::PhysicalOperator& plan_update(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalUpdate& statement,
                                      duckdb::PhysicalOperator& rows);

}  // namespace lakelet
