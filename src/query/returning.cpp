#include "query/returning.h"

#include <duckdb/parser/statement/delete_statement.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/merge_into_statement.hpp>
#include <duckdb/parser/statement/update_statement.hpp>

#include "table/table_scan.h"

namespace lakelet {

std::span<const duckdb::unique_ptr<duckdb::ParsedExpression>> returning_list(const duckdb::SQLStatement& statement) {
  switch (statement.type) {
    case duckdb::StatementType::INSERT_STATEMENT:
      return statement.Cast<duckdb::InsertStatement>().returning_list;
    case duckdb::StatementType::UPDATE_STATEMENT:
      return statement.Cast<duckdb::UpdateStatement>().returning_list;
    case duckdb::StatementType::DELETE_STATEMENT:
      return statement.Cast<duckdb::DeleteStatement>().returning_list;
    case duckdb::StatementType::MERGE_INTO_STATEMENT:
      return statement.Cast<duckdb::MergeIntoStatement>().returning_list;
    default:
      return {};
  }
}

ReturnedRows::ReturnedRows(Workspace& workspace, TablePtr table, bool with_action)
    : workspace_(workspace), table_(std::move(table)), fields_(table_->schema->visible_fields()) {
  Fields columns = fields_;
  if (with_action) columns.push_back({0, "merge_action", LogicalType::VARCHAR});
  rows_ = make_buffered_rows(workspace.context, columns);
}

void ReturnedRows::add(DataChunk& rows, const char* action) {
  BorrowedChunk columns(rows, fields_.size());
  if (rows_.fields.size() > fields_.size()) columns.data.emplace_back(duckdb::Value(action));
  rows_.rows->Append(columns);
}

void ReturnedRows::add_inserted(DataChunk& rows) { add(rows, "INSERT"); }

void ReturnedRows::add_change(const Change& change, RowIdSet unchanged) {
  const bool has_inserted = rows_.rows->Count() != 0;
  RowIdSet edited = std::move(unchanged);
  TableVersion after = *table_;
  if (change.edits) {
    edited.add_all(edited_row_ids(workspace_, change.edits));
    after.edits.push_back(change.edits);
  }
  RowIdSet updated;
  if (edited.size() > change.deleted) {
    scan_table(workspace_, after, {.fields = fields_, .only = &edited}, [&](DataChunk& rows) {
      updated.add_all({row_ids_of(rows), rows.size()});
      add(rows, "UPDATE");
    });
  }
  if (const RowIdSet deleted = edited - updated; !deleted.empty()) {
    scan_table(workspace_, *table_, {.fields = fields_, .only = &deleted, .are_live = true},
               [&](DataChunk& rows) { add(rows, "DELETE"); });
  }
  if (!has_inserted) {
    TableScan(workspace_, change.added, {}, {.fields = fields_}).for_each([&](DataChunk& rows) { add_inserted(rows); });
  }
  // DuckDB may hold on to a chunk after the buffer that it came from has been unpinned.
  rows_.rows->InitializeScan(position_, duckdb::ColumnDataScanProperties::DISALLOW_ZERO_COPY);
}

}  // namespace lakelet
