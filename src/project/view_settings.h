// Reads [defaults] and [views.NAME] from lakelet.toml.
#pragma once

#include "project/project.h"
#include "project/settings_table.h"

namespace lakelet {

/// Gives each of the project's models its settings and checks, and moves those that are not materialized to
/// `plain_models`. `settings` is the top of the file.
void read_view_settings(const SettingsTable& settings, Project& project);

}  // namespace lakelet
