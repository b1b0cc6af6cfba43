// Delta tables as sources and sinks.
#pragma once

#include "lakelet/sink.h"

namespace lakelet {

/// Both have the kind "delta" and the setting "path". Neither touches the table until it is used.
std::shared_ptr<VersionedSource> delta_source(const std::string& uri);
std::shared_ptr<Sink> delta_sink(const std::string& uri, const StoredSinkOptions& options = {});

}  // namespace lakelet
