// Decides which statistics and Bloom filters of another tool's Parquet file may rule out a row group.
#pragma once

#include <parquet_types.h>

namespace lakelet {

/// DuckDB uses all that it finds. This removes those whose meaning the format leaves open, and those that DuckDB or
/// a known writer gets wrong.
void drop_untrusted_pruning(duckdb_parquet::FileMetaData& metadata);

}  // namespace lakelet
