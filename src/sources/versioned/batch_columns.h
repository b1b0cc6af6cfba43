// Works out which columns a source has after a batch, from what the batch states and what its rows show.
#pragma once

#include "sources/versioned/batch_rows.h"

namespace lakelet {

/// For a table that is made anew. None if the batch does not say.
std::optional<Fields> first_columns(BatchRows& rows);

/// For the table `name`, whose columns it first grows where the rows only add to their types. With `is_whole`, the
/// batch has all the rows, and so has just the source's columns.
Fields later_columns(Session& session, const std::string& name, BatchRows& rows, bool is_whole,
                     std::vector<std::string>& notices);

}  // namespace lakelet
