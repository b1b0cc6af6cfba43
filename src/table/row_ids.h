// Which rows a fragment or a table holds. None of this reads a data file.
// After clustering a range of ids says nothing, so such a fragment lists the ids of each row group as a bitmap.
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

/// Reads a fragment's lists of row ids, through the cache. Null if it has none.
std::shared_ptr<const ListedRowIds> listed_row_ids(Workspace& workspace, const Fragment& fragment);

/// The ids of all the stored rows, including deleted ones.
RowIdSet stored_row_ids(Workspace& workspace, const Fragments& fragments);
RowIdSet live_row_ids(Workspace& workspace, const TableVersion& table);
/// The live rows among `ids`. The cost depends on the number of `ids`, and not on the table's size.
RowIdSet live_among(Workspace& workspace, const TableVersion& table, const RowIdSet& ids);

}  // namespace lakelet
