// Reads the [sources.NAME] tables of lakelet.toml.
#pragma once

#include "formats/file_settings.h"
#include "project/settings_table.h"

namespace lakelet {

/// `sources` is the table that has one key for each source.
FileSettings read_source_settings(const SettingsTable& sources, const std::string& name);

/// A path as a user wrote it under `key`: not empty, and with a leading ~ standing for the home folder.
std::string checked_path(const SettingsTable& table, const std::string& key, const std::string& path);

}  // namespace lakelet
