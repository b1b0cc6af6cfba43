// Makes the connectors that Lakelet has in C++ from their settings.
#pragma once

#include "lakelet/sink.h"

namespace lakelet {

/// Gives the value of that key. Throws InvalidInputError if the settings lack it.
const std::string& required_setting(const ConnectorSettings& settings, const char* key);

/// Makes a source of the kind "delta", or "parquet" for what such a sink stored. Gives null for any other kind.
std::shared_ptr<VersionedSource> make_built_in_source(const ConnectorSettings& settings);

/// Makes a sink of the kind "delta" or "parquet". Gives null for any other kind.
std::shared_ptr<Sink> make_built_in_sink(const ConnectorSettings& settings, const StoredSinkOptions& options);

}  // namespace lakelet
