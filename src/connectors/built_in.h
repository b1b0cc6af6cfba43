// Makes the connectors that Lakelet has in C++ from their settings.
#pragma once

#include "lakelet/sink.h"

namespace lakelet {

/// For the kinds "delta", "lake" and "parquet", which is what such a sink stored; null for any other.
/// InvalidInputError if a value is missing.
std::shared_ptr<VersionedSource> make_built_in_source(const ConnectorSettings& settings);

/// For the kinds "delta" and "parquet"; null for any other.
std::shared_ptr<Sink> make_built_in_sink(const ConnectorSettings& settings, const StoredSinkOptions& options);

}  // namespace lakelet
