// Reads a Parquet file of the lake by field id, checking every byte that it uses.
#pragma once

#include "columnar/column_file.h"
#include "columnar/workspace.h"
#include "store/checked_file.h"

namespace lakelet {

/// Opens a Parquet file of the lake. For a file that another tool wrote, `adopted` has the field id of each column, or
/// 0. Such a file is read in DuckDB's own types, so it may be adopted only if `ParquetInput::agrees_with_duckdb`.
std::unique_ptr<ColumnFile> open_parquet(Workspace& workspace, const CheckedFile& file,
                                         const std::vector<FieldId>& adopted = {});

/// Adds the ranges that opening the file is likely to read: its checksums, its footer and its page indexes.
void announce_parquet(Workspace& workspace, const CheckedFile& file, Prefetch& prefetch);

}  // namespace lakelet
