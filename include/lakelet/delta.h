// Delta tables as sources and sinks.
#pragma once

#include "lakelet/sink.h"

namespace lakelet {

/// The source and the sink both have the kind "delta" and the setting "path". They open the table on first use.
std::shared_ptr<VersionedSource> delta_source(const std::string& uri);
std::shared_ptr<Sink> delta_sink(const std::string& uri, const StoredSinkOptions& options = {});

}  // namespace lakelet
