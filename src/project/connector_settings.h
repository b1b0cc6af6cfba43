// Reads the sinks of lakelet.toml, and the sources that have versions.
#pragma once

#include "project/project.h"
#include "project/settings_table.h"

namespace lakelet {

/// Reads a source that has versions, such as a Delta table. Returns nothing for a source of files.
std::optional<ProjectSource> read_versioned_source(const SettingsTable& sources, const std::string& name,
                                                   const std::filesystem::path& project, const StorageOptions& options);

ProjectSink read_sink(const SettingsTable& sinks, const std::string& name, const std::filesystem::path& project);

}  // namespace lakelet
