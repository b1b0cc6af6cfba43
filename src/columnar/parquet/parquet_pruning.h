// Decides which statistics and Bloom filters of another tool's Parquet file may rule out a row group.
#pragma once

#include <parquet_types.h>

namespace lakelet {

/// Removes the statistics and Bloom filters whose meaning the format leaves open, and those that DuckDB or a known
/// writer gets wrong. DuckDB would use all that it finds.
void drop_untrusted_pruning(duckdb_parquet::FileMetaData& metadata);

}  // namespace lakelet
