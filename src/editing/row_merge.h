// Merges rows into a table by some columns. RowPairing finds each row's partner, and only the values that differ are
// written.
#pragma once

#include "columnar/row_source.h"
#include "lakelet/edits.h"
#include "query/session.h"

namespace lakelet {

EditCounts merge_rows(Session& session, const std::string& name, RowSource& rows, const std::vector<std::string>& on,
                      const MergeOptions& options);

}  // namespace lakelet
