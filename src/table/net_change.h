// Reads the net effect of a table's changes as weighted rows. A row that came and went between the two versions never
// appears, and neither does a value that was patched again: a view must not fail on data that is already gone.
#pragma once

#include "base/row_id_set.h"
#include "columnar/weights.h"
#include "columnar/workspace.h"
#include "table/fragment_share.h"
#include "table/table_version.h"

namespace lakelet {

struct TableHistory {
  /// From the earlier version to the later one.
  Changes changes;
  /// Called only if an edit kept no old values of the fields that are read.
  std::function<TablePtr()> earlier;
  TablePtr later;
  /// False if the changes have expired, and only the two versions are left to compare.
  bool is_complete = true;
};

/// Whether it can alter which rows there are, or their values in `fields`.
bool bears_on(const Change& change, const FieldIds& fields);

/// Includes every row that is in only one of the two versions, or differs there in one of `fields`. Reads no data file.
RowIdSet touched_rows(Workspace& workspace, const TableHistory& history, const FieldIds& fields);

/// The same rows, each with its id: as it was with weight -1, and as it is with weight 1.
void read_touched_rows(Workspace& workspace, const TableHistory& history, const Fields& fields,
                       const std::function<void(DataChunk& rows, Weight weight)>& visit,
                       FragmentShare* share = nullptr);

/// With a `share`, here and below, it gives only the rows of that share's fragments.
void read_net_change(Workspace& workspace, const TableHistory& history, const FieldIds& fields, const ChangeSink& sink,
                     FragmentShare* share = nullptr);

/// How many rows its changes insert and delete, a patch being one of each.
std::uint64_t change_size(const TableHistory& history);

/// Several threads may call it at once, and each then gets some of the rows.
using ChangeReader = std::function<void(const ChangeSink& sink)>;

/// Every row with weight 1: the change from an empty table.
ChangeReader read_all_rows(Workspace& workspace, const TableVersion& table, const FieldIds& fields,
                           FragmentShare* share = nullptr);

}  // namespace lakelet
