// The ends of DuckDB's plans for INSERT, UPDATE, DELETE and CREATE TABLE AS. Each adds one change to the session's
// transaction, and gives the number of rows, or the rows themselves for RETURNING.
#pragma once

#include <duckdb/execution/physical_plan_generator.hpp>

#include "query/catalog/lake_table.h"
#include "table/change_writer.h"

namespace lakelet {

struct WritePlan {
  const char* name;
  /// Whether new rows must be stored in the order in which the query gives them.
  bool keeps_order;
  /// Returns the table's name, after creating the table if need be.
  std::function<std::string(Session&)> start;
  std::function<void(ClientContext&, ChangeWriter&, DataChunk&)> write;
  /// Whether its inserts are right only if no other writer adds a row meanwhile, so that any such writer conflicts.
  bool claims_new_rows = false;
  /// Writes what `write` has held back. Gives the rows that count as updated although the change lacks them.
  std::function<RowIdSet()> finish{};
  /// Drops whatever `write` has kept, after an execution that has succeeded or not. The plan may then run again.
  std::function<void()> forget{};
  /// The types of the rows that it gives for RETURNING. Empty if it gives a count.
  Types returned{};
  /// Whether `write` inserts the rows just as it gets them.
  bool inserts_input = false;
};

duckdb::PhysicalOperator& plan_write(duckdb::PhysicalPlanGenerator& planner, WritePlan plan,
                                     duckdb::PhysicalOperator& rows);
/// The lake's table that a statement writes. Throws if it cannot be written.
const LakeTable& target_of(const duckdb::TableCatalogEntry& entry);
/// The `WritePlan::returned` of a statement.
template <class Statement>
Types returned_by(const Statement& statement) {
  return statement.return_chunk ? statement.types : Types();
}
/// A `WritePlan::start` for a table that already exists.
std::function<std::string(Session&)> existing_table(const LakeTable& table);

duckdb::PhysicalOperator& plan_create_table_as(duckdb::PhysicalPlanGenerator& planner,
                                               duckdb::LogicalCreateTable& statement, duckdb::PhysicalOperator& rows);
duckdb::PhysicalOperator& plan_insert(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalInsert& statement,
                                      duckdb::PhysicalOperator& rows);
duckdb::PhysicalOperator& plan_delete(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalDelete& statement,
                                      duckdb::PhysicalOperator& rows);
duckdb::PhysicalOperator& plan_update(duckdb::PhysicalPlanGenerator& planner, duckdb::LogicalUpdate& statement,
                                      duckdb::PhysicalOperator& rows);

}  // namespace lakelet
