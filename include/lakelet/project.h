// A project: a folder with `lakelet.toml` and `models/`.
#pragma once

#include <filesystem>
#include <string>

#include "lakelet/error.h"
#include "lakelet/lake.h"
#include "lakelet/options.h"
#include "lakelet/report.h"

namespace lakelet {

struct ProjectRunOptions {
  /// Whether a run may drop or reset a source that holds rows which its files no longer have.
  bool allow_drop = false;
  /// Whether to commit all that does not depend on a failure. A project with steps always does.
  bool keep_going = false;
  /// Whether only to report, among the `actions`, what a run would do. It reads the sources, and computes no view.
  bool dry_run = false;
  /// Models, sources and steps to leave as they are. A name that ends in + also stands for all that reads it.
  std::vector<std::string> exclude{};
  /// The folder or address of another lake than the project's.
  std::optional<std::string> lake{};
};

/// Makes the project's lake match its files and models. `refresh.names` selects models, along with those that they
/// read; "model+" selects its readers too. A project without steps runs as one commit. If that fails, it throws the
/// first error, whose `failures` lists them all. With steps or `keep_going`, what does not depend on a failure is
/// committed, and the report lists what failed. In both cases it lists the sinks that failed.
Report run_project(const std::filesystem::path& project, const RefreshOptions& refresh = {}, Options options = {},
                   const ProjectRunOptions& run = {});

/// Reports each check and test with the rows that would fail it after a run. It commits nothing, and runs no step.
Report test_project(const std::filesystem::path& project, const RefreshOptions& refresh = {}, Options options = {},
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
/// Opens that lake. If it is a project's, it can use the passwords that the project gives its PostgreSQL sources.
Lake open_located_lake(const std::string& place, Options options = {});

}  // namespace lakelet
