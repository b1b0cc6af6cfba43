// Turns a source's rows into the smallest change to its table, where a row that only moved to another file is not one.
#pragma once

#include "table/change_writer.h"

namespace lakelet {

/// Such a row keeps its id and has `_file` patched, so views that do not read that column see nothing.
class MovingDifference {
 public:
  MovingDifference(Workspace& workspace, ChangeWriter& writer);

  /// All the table's fields, after every call of `replace`. Rows that are equal but for `_file` must be in one file.
  void add(DataChunk& rows);
  /// Rows of the table, as a scan gives them, that are to go unless `add` gives them again.
  void replace(DataChunk& stored_rows);
  /// Hands the difference to the writer.
  void finish();

 private:
  void sort(DataChunk& rows, const RowId* ids);

  ChangeWriter& writer_;
  const Fields& fields_;
  Sorter sorter_;
  bool has_stored_rows_ = false;
};

}  // namespace lakelet
