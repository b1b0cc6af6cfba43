// Turns rows given by value into the smallest change to a table. Rows are equal only if every bit is, so an update from
// 'A' to 'a' under a collation, or from 0.0 to -0.0, is kept.
//
// Cost: a sort of the given rows and one of the stored rows that they replace, both of which spill.
#pragma once

#include "table/change_writer.h"
#include "table/net_rows.h"

namespace lakelet {

class RowDifference {
 public:
  RowDifference(Workspace& workspace, ChangeWriter& writer) : RowDifference(workspace, writer, writer, {}) {}
  /// A stored row that differs from a given one only in the fields `patched` keeps its id, and is patched through
  /// `patches`, a second writer of the same table. Views that do not read those fields then skip that change whole,
  /// which they could not do if it also deleted a row.
  RowDifference(Workspace& workspace, ChangeWriter& writer, ChangeWriter& patches, const FieldIds& patched);

  /// Adds rows that have all the table's fields. Without `weights`, each has the weight 1. A row whose weights add up
  /// to less than zero is deleted by value, which needs a table with KeyKind::row, and no patched fields.
  void add(DataChunk& rows, const Weight* weights = nullptr);
  /// Like `add`, for rows that nothing will cancel. Those that come once go to the writer at once, unsorted.
  void insert(DataChunk& rows, const Weight* weights);
  /// Takes rows of the table, as a scan gives them. They are deleted unless `add` gives them again.
  void replace(DataChunk& stored_rows);
  /// Calls `replace` with every row of the table.
  void replace_all();

  /// Hands the difference to the writers. If a row to be deleted is not in the table, `refuse` gets its description and
  /// throws. Without `refuse`, the error blames a view's refresh.
  void finish(const std::function<void(const std::string&)>& refuse = {});

 private:
  class EditBuffer;

  Workspace& workspace_;
  ChangeWriter& writer_;
  ChangeWriter& patches_;
  /// The table's fields in the order in which they are encoded: those that are compared, and then the patched ones.
  Fields fields_;
  std::size_t compared_count_;
  /// The position in the table of each of `fields_`.
  std::vector<idx_t> columns_;
  NetRows wanted_;
  /// An entry's key is a stored row's compared values and its id. Its value is the row's other values.
  Sorter stored_;
};

}  // namespace lakelet
