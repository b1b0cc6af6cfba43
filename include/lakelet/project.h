// A project: a folder with `lakelet.toml` and `models/`.
#pragma once

#include <filesystem>
#include <string>

#include "lakelet/options.h"
#include "lakelet/report.h"

namespace lakelet {

/// Makes the project's lake match its files and models. `refresh.names` selects models; those that they read come
/// along. Without steps that is one commit, and an error is thrown. With steps, refreshes and runs alternate: what has
/// committed stays, and the report lists what failed. It also lists a sink that failed.
Report run_project(const std::filesystem::path& project, const RefreshOptions& refresh = {}, Options options = {});

/// The lake that `place` stands for: a project's own if `place` is a project folder, else `place` itself.
std::string locate_lake(const std::string& place);

}  // namespace lakelet
