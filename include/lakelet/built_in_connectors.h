// Rows in memory and another lake's table as sources, and a Parquet file as a sink. See also delta.h and postgres.h.
#pragma once

#include "lakelet/sink.h"

namespace lakelet {

/// A source whose rows never change. It reads `data` at once. Its `table_id` is a hash of the rows, so a lake reads the
/// source again if other rows are added under the same name.
std::shared_ptr<VersionedSource> static_source(ArrowStream data);

/// A table or view on another lake's main branch. It has the kind "lake" and the settings "path" and "table", and
/// opens that lake read-only when it is first used.
std::shared_ptr<VersionedSource> lake_source(const std::string& uri, const std::string& table);

/// A sink that is one Parquet file, local or on S3. Each write replaces the file, whose footer holds the contract. It
/// has the kind "parquet" and the setting "path".
std::shared_ptr<Sink> parquet_sink(const std::string& path, const StoredSinkOptions& options = {});

}  // namespace lakelet
