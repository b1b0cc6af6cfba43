// Opens a fragment's files as one, so that a reader need not know which columns were added later.
#pragma once

#include "columnar/column_file.h"
#include "columnar/workspace.h"
#include "table/fragment.h"

namespace lakelet {

/// Both arguments must outlive the result, and the result must outlive its readers.
std::unique_ptr<ColumnFile> open_fragment(Workspace& workspace, const Fragment& fragment);

/// Adds the ranges that opening the fragment's own file reads.
void announce_opening(Workspace& workspace, const Fragment& fragment, Prefetch& prefetch);

}  // namespace lakelet
