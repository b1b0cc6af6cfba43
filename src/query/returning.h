// The rows that RETURNING gives. They are read back by id from the change, so no plan has to carry whole rows.
#pragma once

#include <duckdb/parser/parsed_expression.hpp>
#include <duckdb/parser/sql_statement.hpp>

#include "base/row_id_set.h"
#include "columnar/buffered_rows.h"
#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

/// Empty for a statement without RETURNING.
std::span<const duckdb::unique_ptr<duckdb::ParsedExpression>> returning_list(const duckdb::SQLStatement& statement);
inline bool has_returning(const duckdb::SQLStatement& statement) { return !returning_list(statement).empty(); }

class ReturnedRows {
 public:
  /// The rows have the visible columns of `table`, which is as it was before the write, and `merge_action` if asked.
  ReturnedRows(Workspace& workspace, TablePtr table, bool with_action);

  /// Takes rows that are being inserted, in their given order. A change has them in the order of their partitions.
  void add_inserted(DataChunk& rows);
  /// Takes the rows that `change` patches or deletes, and those that it inserts unless `add_inserted` had them.
  /// `unchanged` are rows that count as updated although no column was set.
  void add_change(const Change& change, RowIdSet unchanged);

  /// Gives the next rows. False at the end.
  bool next(DataChunk& out) { return rows_.rows->Scan(position_, out); }

 private:
  void add(DataChunk& rows, const char* action);

  Workspace& workspace_;
  TablePtr table_;
  Fields fields_;
  BufferedRows rows_;
  duckdb::ColumnDataScanState position_;
};

}  // namespace lakelet
