// Works out which columns a source has after a batch, from what the batch states and what its rows show.
#pragma once

#include "sources/versioned/batch_rows.h"

namespace lakelet {

/// Returns the columns for the source's first table, or nothing if the batch names none.
std::optional<Fields> columns_for_new_table(BatchRows& rows);

/// Returns the columns that the existing table `name` must have for this batch. It grows that table's types where the
/// rows only add to them, and leaves any other difference to ColumnChanges. With `is_whole`, the batch has all the
/// source's rows, so a column that it lacks is gone.
Fields evolve_columns(Session& session, const std::string& name, BatchRows& rows, bool is_whole,
                      std::vector<std::string>& notices);

}  // namespace lakelet
