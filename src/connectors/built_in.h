// Makes the connectors that Lakelet has in C++ from their settings.
//
// To add a sink, implement Sink in a folder beside parquet/, declare its factory in lakelet/built_in_connectors.h, and
// make it here. `read_sink` in project/connector_settings.cpp gives it to lakelet.toml. For Python, bind the factory in
// python/sink_protocol.cpp and wrap it in python/lakelet/connectors/sink.py.
#pragma once

#include "lakelet/sink.h"

namespace lakelet {

/// Gives the value of that key. Throws InvalidInputError if the settings lack it.
const std::string& required_setting(const ConnectorSettings& settings, const char* key);

/// Makes a source of the kind "delta", "postgres", or "parquet" for what such a sink stored. Gives null for any other
/// kind.
std::shared_ptr<VersionedSource> make_built_in_source(const ConnectorSettings& settings);

/// Makes a sink of the kind "delta", "parquet" or "postgres". Gives null for any other kind.
std::shared_ptr<Sink> make_built_in_sink(const ConnectorSettings& settings, const StoredSinkOptions& options);

}  // namespace lakelet
