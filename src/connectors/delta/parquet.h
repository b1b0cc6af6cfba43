// Plain Parquet files in an object store, without the lake's checksums and encodings.
#pragma once

#include "columnar/parquet/parquet_input.h"
#include "connectors/delta/folder.h"

namespace lakelet::delta {

constexpr const char* misfit_hint = "have the table's writer store values that its types hold, such as microseconds";

/// A file that is missing or is not Parquet is a CorruptDataError.
std::unique_ptr<ParquetInput> open_parquet(duckdb::ClientContext& context, const DeltaFolder& folder,
                                           const std::string& key);

/// A whole file of one row group. It uses `rows` up.
Bytes encode_parquet(duckdb::ClientContext& context, const duckdb::vector<std::string>& names,
                     duckdb::ColumnDataCollection& rows);

}  // namespace lakelet::delta
