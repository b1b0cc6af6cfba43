// Reads a Parquet file of the lake by field id, checking every byte that it uses.
#pragma once

#include "columnar/column_file.h"
#include "columnar/workspace.h"
#include "store/checked_file.h"

namespace lakelet {

std::unique_ptr<ColumnFile> open_parquet(Workspace& workspace, const CheckedFile& file);

}  // namespace lakelet
