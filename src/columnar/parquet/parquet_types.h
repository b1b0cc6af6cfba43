// DuckDB's Parquet writer loses values of some types, so those are stored as others that it keeps whole.
#pragma once

#include "columnar/duckdb.h"

namespace lakelet {

/// The type that a column of `type` has in a Parquet file.
LogicalType parquet_type(const LogicalType& type);

/// Converts between a type and its `parquet_type`, in either direction. The result may share `source`'s buffers.
Vector convert_stored(Vector& source, const LogicalType& target, idx_t rows);

}  // namespace lakelet
