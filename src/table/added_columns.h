// Writes new columns beside the fragments that are there, without touching those.
#pragma once

#include "table/table_scan.h"

namespace lakelet {

/// Computes the new fields for rows of one fragment, which have the fields that were asked for and then their ids.
/// The result is good until the next call.
using ComputeColumns = std::function<DataChunk&(DataChunk& rows)>;

struct NewColumns {
  Fields fields;
  /// What `compute` is given.
  Fields inputs;
  /// Called once for each thread.
  std::function<ComputeColumns()> make_compute;
};

/// One file for each of `fragments`, several at once. Deleted rows are not computed, and get NULL.
void write_added_columns(Workspace& workspace, const Fragments& fragments, const Index& edits,
                         const NewColumns& columns, Change& change);

/// `change` adds columns to `seen`. Where compaction has since replaced a fragment, so that `latest` lacks it, its new
/// values become patches.
ChangePtr rebase_added_columns(Workspace& workspace, const ChangePtr& change, const TableVersion& seen,
                               const TableVersion& latest);

}  // namespace lakelet
