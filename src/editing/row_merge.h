// merge_rows. The source is sorted by key, spilling if need be, and walks the table's key index; a merge on other
// columns first sorts those into an index of its own. Only row groups with a paired row are read, to compare values.
#pragma once

#include "columnar/row_source.h"
#include "lakelet/edits.h"
#include "query/session.h"

namespace lakelet {

EditCounts merge_rows(Session& session, const std::string& name, RowSource& rows, const std::vector<std::string>& on,
                      const MergeOptions& options);

}  // namespace lakelet
