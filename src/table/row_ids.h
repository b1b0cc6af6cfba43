// Which rows a fragment or a table holds. None of this reads a data file.
#pragma once

#include "base/row_id_set.h"
#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

/// What a fragment's `row_id_sets` lists.
struct ListedRowIds {
  std::vector<RowIdSet> by_row_group;
  RowIdSet all;
};

/// Null if it has no such list.
std::shared_ptr<const ListedRowIds> listed_row_ids(Workspace& workspace, const Fragment& fragment);

/// Deleted or not.
RowIdSet stored_row_ids(Workspace& workspace, const Fragments& fragments);
RowIdSet live_row_ids(Workspace& workspace, const TableVersion& table);
/// Those of `ids` that are live, at a cost that follows their number.
RowIdSet live_among(Workspace& workspace, const TableVersion& table, const RowIdSet& ids);

}  // namespace lakelet
