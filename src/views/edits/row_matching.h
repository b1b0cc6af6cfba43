// Pairs a view's old rows with its new ones, on the columns that an edit has left as they were. Among rows that are
// equal in those, it first pairs the ones that are equal in the changed columns too.
//
// Cost: a sort of each side's fingerprints with their changed values, and a sort of the new values. All spill.
#pragma once

#include "base/row_id_set.h"
#include "index/scratch_runs.h"
#include "views/edits/column_matching.h"

namespace lakelet {

struct RowMatch {
  /// The old rows that have no partner, and the new ones.
  RowIdSet deleted{};
  RowIdSet inserted{};
  /// The old rows whose partners have other values in the changed columns.
  RowIdSet patched{};
  /// The columns that the old rows lack.
  Fields added{};
  /// The changed columns, and then the added ones.
  Fields fields{};
  /// By old row id, the partner's values in `fields`. Rows that need none of them are left out.
  Index values{};
};

/// The run of `values` goes away with `scratch`.
RowMatch match_rows(ScratchWorkspace& scratch, const TableVersion& old, const TableVersion& fresh,
                    const ColumnMatch& columns);

}  // namespace lakelet
