// The ends of DuckDB's plans for INSERT, UPDATE, DELETE and CREATE TABLE AS. Each adds one change to the session's
// transaction, and gives the number of rows.
#pragma once

#include <duckdb/execution/physical_plan_generator.hpp>

#include "query/catalog/lake_table.h"
#include "table/change_writer.h"

namespace lakelet {

struct WritePlan {
  const char* name;
  /// New rows are stored in the order in which the query gives them.
  bool keeps_order;
  /// Names the table, after creating it if need be.
  std::function<std::string(Session&)> start;
  std::function<void(duckdb::ClientContext&, ChangeWriter&, DataChunk&)> write;
  /// Whether the rows that it inserts depend on there being no other new ones.
  bool claims_new_rows = false;
  /// Writes what `write` has held back. Gives how many rows count as written although the change lacks them.
  std::function<std::uint64_t()> finish{};
};

duckdb::PhysicalOperator& plan_write(duckdb::PhysicalPlanGenerator& planner, WritePlan plan,
                                     duckdb::PhysicalOperator& rows);
/// Refuses a table that cannot be written, and RETURNING.
const LakeTable& target_of(const duckdb::TableCatalogEntry& entry, bool returning);
/// A `WritePlan::start`.
std::function<std::string(Session&)> existing(const LakeTable& table);

duckdb::PhysicalOperator& plan_create_table_as(duckdb::PhysicalPlanGenerator& planner,
                                               duckdb::LogicalCreateTable& statement, duckdb::PhysicalOperator& rows);
duckdb::PhysicalOperator& plan_insert(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalInsert& statement,
                                      duckdb::PhysicalOperator& rows);
duckdb::PhysicalOperator& plan_delete(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalDelete& statement,
                                      duckdb::PhysicalOperator& rows);
duckdb::PhysicalOperator& plan_update(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalUpdate& statement,
                                      duckdb::PhysicalOperator& rows);

}  // namespace lakelet
