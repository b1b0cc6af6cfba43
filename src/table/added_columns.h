// Writes new columns beside the fragments that are there, without touching those.
#pragma once

#include "table/table_scan.h"

namespace lakelet {

/// Computes the new fields for rows of one fragment, which have the fields that were asked for and then their ids.
/// The result is good until the next call.
using ComputeColumns = std::function<DataChunk&(DataChunk& rows)>;

struct NewColumns {
  Fields fields;
  /// The fields that a ComputeColumns is given.
  Fields inputs;
  /// Each thread calls this once, for a ComputeColumns of its own.
  std::function<ComputeColumns()> make_compute;
};

/// Writes a file for each of `fragments`, in parallel, and lists them in `change`. Deleted rows just get NULL.
void write_added_columns(Workspace& workspace, const Fragments& fragments, const Index& edits,
                         const NewColumns& columns, Change& change);

/// Makes `change`, which adds columns to the version `seen`, fit the version `latest`. Where compaction has since
/// replaced a fragment, its new values become patches.
ChangePtr rebase_added_columns(Workspace& workspace, const ChangePtr& change, const TableVersion& seen,
                               const TableVersion& latest);

}  // namespace lakelet
