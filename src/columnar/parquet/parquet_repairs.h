// Respells the schemas that the Parquet format allows and DuckDB misreads or refuses.
#pragma once

#include <parquet_types.h>

namespace lakelet {

/// Returns whether it changed the schema. The leaves keep their order and their levels, so the pages still fit.
bool repair_schema(duckdb_parquet::FileMetaData& metadata);

}  // namespace lakelet
