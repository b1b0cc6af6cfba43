// Turns rows given by value into the smallest change to a table. Rows are equal only if every bit is, so an update from
// 'A' to 'a' under a collation, or from 0.0 to -0.0, is kept.
#pragma once

#include "columnar/weights.h"
#include "table/change_writer.h"

namespace lakelet {

class RowDifference {
 public:
  RowDifference(Workspace& workspace, ChangeWriter& writer);

  /// Rows with all the table's fields. No weights means 1 for each. A row whose weights end below zero is deleted by
  /// value, which only a table with KeyKind::row allows.
  void add(DataChunk& rows, const Weight* weights = nullptr);
  /// Rows of the table, as a scan gives them, that are to go unless `add` gives them again.
  void replace(DataChunk& stored_rows);
  void replace_all();

  /// Hands the difference to the writer. `refuse` throws for a row, described, that is not there to be deleted.
  void finish(const std::function<void(const std::string&)>& refuse = {});

 private:
  Workspace& workspace_;
  ChangeWriter& writer_;
  const Fields& fields_;
  Sorter sorter_;
};

}  // namespace lakelet
