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

/// Makes the project's lake match its files and models. `refresh.names` selects models, along with those that they
/// read. A project without steps runs as one commit, and throws its error. With steps, refreshes and runs alternate:
/// what has committed stays, and the report lists what failed. In both cases it lists the sinks that failed.
Report run_project(const std::filesystem::path& project, const RefreshOptions& refresh = {}, Options options = {},
                   const ProjectRunOptions& run = {});

struct WatchOptions {
  std::function<void(const Report&)> on_report;
  /// Called when a run fails as a whole. The run is tried again, and the same error is not reported twice in a row.
  std::function<void(const LakeletError&)> on_error;
  /// The time between two checks for changes.
  std::chrono::milliseconds interval = std::chrono::seconds(1);
};

/// Runs the project, and again whenever its files, models, sources or lake change, until `options.should_cancel`.
void watch_project(const std::filesystem::path& project, const RefreshOptions& refresh, const Options& options,
                   const WatchOptions& watching, const ProjectRunOptions& run = {});

/// Returns the address of the project's lake if `place` is a project folder, and otherwise `place` itself.
std::string locate_lake(const std::string& place);

}  // namespace lakelet
