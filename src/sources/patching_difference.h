// Turns a source's rows into the smallest change to its table, where a row that differs only in certain fields keeps
// its id and is patched. Those are `_file`, for a row that moved to another file, and columns that have just been
// added.
//
// Cost: a sort of the new rows and one of the stored rows, both of which spill.
#pragma once

#include "index/scratch_runs.h"
#include "table/change_writer.h"

namespace lakelet {

/// The patches get a change of their own. Views that do not read their fields then skip it whole, which they could not
/// do if it also deleted a row.
class PatchingDifference {
 public:
  /// Both writers have the same target.
  PatchingDifference(Workspace& workspace, ChangeWriter& writer, ChangeWriter& patches, const FieldIds& patched);

  /// Rows of the table, as a scan gives them, that are to go unless `add` gives them again.
  void replace(DataChunk& stored_rows);
  /// Rows with all the table's fields. It is called after the last `replace`.
  void add(DataChunk& rows);
  /// Hands the difference to the writers.
  void finish();

 private:
  ChangeWriter& writer_;
  ChangeWriter& patches_;
  /// The positions of the table's fields: first those that tell rows apart, and then the patched ones.
  std::vector<idx_t> order_;
  std::size_t compared_count_;
  ScratchWorkspace scratch_;
  Sorter stored_;
  Sorter wanted_;
  bool has_stored_rows_ = false;
};

}  // namespace lakelet
