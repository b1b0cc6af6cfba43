// Reads the [sources.NAME] tables of lakelet.toml.
#pragma once

#include "formats/file_settings.h"
#include "project/settings_table.h"

namespace lakelet {

/// `sources` is the table that has one key for each source.
FileSettings read_source_settings(const SettingsTable& sources, const std::string& name);

/// Checks a path that a user wrote under `key`, and replaces a leading ~ by the home folder.
std::string checked_path(const SettingsTable& table, const std::string& key, const std::string& path);

}  // namespace lakelet
