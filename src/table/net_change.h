// Reads the net effect of a table's changes as weighted rows. A row that came and went between the two versions never
// appears, and neither does a value that was patched again: a view must not fail on data that is already gone.
#pragma once

#include "columnar/weights.h"
#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

struct TableHistory {
  /// From the earlier version to the later one.
  Changes changes;
  /// Called only if an edit kept no old values of the fields that are read.
  std::function<TablePtr()> earlier;
  TablePtr later;
};

void read_net_change(Workspace& workspace, const TableHistory& history, const FieldIds& fields, const ChangeSink& sink);

/// Every row with weight 1: the change from an empty table.
void read_all_rows(Workspace& workspace, const TableVersion& table, const FieldIds& fields, const ChangeSink& sink);

}  // namespace lakelet
