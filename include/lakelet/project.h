// A project: a folder with `lakelet.toml` and `models/`.
#pragma once

#include <filesystem>
#include <string>

#include "lakelet/error.h"
#include "lakelet/options.h"
#include "lakelet/report.h"

namespace lakelet {

struct ProjectRunOptions {
  /// Whether a run may drop or reset a source that holds rows which its files no longer have.
  bool allow_drop = false;
};

/// Makes the project's lake match its files and models. `refresh.names` selects models; those that they read come
/// along. Without steps that is one commit, and an error is thrown. With steps, refreshes and runs alternate: what has
/// committed stays, and the report lists what failed. It also lists a sink that failed.
Report run_project(const std::filesystem::path& project, const RefreshOptions& refresh = {}, Options options = {},
                   const ProjectRunOptions& run = {});

struct WatchOptions {
  std::function<void(const Report&)> on_report;
  /// For a run that failed as a whole. It is tried again, and only another error is told of.
  std::function<void(const LakeletError&)> on_error;
  /// Between looks for changes.
  std::chrono::milliseconds interval = std::chrono::seconds(1);
};

/// Runs the project, and again whenever its files, models, sources or lake change, until `options.should_cancel`.
void watch_project(const std::filesystem::path& project, const RefreshOptions& refresh, const Options& options,
                   const WatchOptions& watching, const ProjectRunOptions& run = {});

/// The lake that `place` stands for: a project's own if `place` is a project folder, else `place` itself.
std::string locate_lake(const std::string& place);

}  // namespace lakelet
