// Reads the `checks` of a model or a source from lakelet.toml.
#pragma once

#include "lakelet/check.h"
#include "project/settings_table.h"

namespace lakelet {

std::vector<Check> read_checks(const SettingsTable& subject);

}  // namespace lakelet
