// Runs a project whenever what it reads has changed and then come to rest. It polls, so that S3, network file systems
// and tables outside the lake are seen like local files.
#include <thread>

#include "api/lake_source.h"
#include "api/opening.h"
#include "base/concurrency/call_scope.h"
#include "base/concurrency/cancellation.h"
#include "connectors/attaching.h"
#include "lakelet/project.h"
#include "project/models.h"
#include "project/project.h"
#include "project/settings_table.h"
#include "sources/files/file_listing.h"
#include "sources/postgres/peeking.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

std::string describe(const std::string& name, const FileStamp& stamp) {
  return fmt::format("{} {} {} {}\n", name, stamp.size_bytes, stamp.modified_nanos, stamp.changed_nanos);
}

/// An error is a state like any other: the run reports it, and its end is a change.
std::string or_error(const std::function<std::string()>& look) {
  try {
    return with_lakelet_errors(look);
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError& error) {
    return error.what();
  }
}

/// Sums up all that a run would read, as text that differs if any of that does.
class InputPoller {
 public:
  InputPoller(fs::path folder, const Options& options, const ProjectRunOptions& run)
      : folder_(std::move(folder)), options_(options), run_(run), cancellation_(options.should_cancel) {}

  std::string look() {
    std::string seen = or_error([&] { return definitions(); });
    // Loading runs the steps' files, so even one that failed is not loaded again until it has been edited.
    if (std::exchange(definitions_, seen) != seen) load();
    seen += failure_;
    if (!project_) return seen;
    for (const FileSettings& source : project_->file_sources) seen += or_error([&] { return files_of(source); });
    for (const ProjectSource& source : project_->versioned_sources) {
      if (source.settings.kind != postgres::connector_kind) seen += or_error([&] { return version_of(source); });
    }
    return seen;
  }

  /// A server's log has only whole transactions, so its changes need not come to rest.
  bool has_logged_news() {
    return std::ranges::any_of(logs_, [](auto& log) { return log.second.has_news(); });
  }
  void note_run() {
    for (auto& [connection, log] : logs_) log.start_afresh();
  }

  /// The version of the project's lake, or 0 if that is not known.
  Version lake_version() {
    try {
      if (!project_) return 0;
      Options reading = options_;
      reading.read_only = true;
      if (!lake_) lake_ = open_database(project_->lake, reading);
      return lake_->log().head()->version;
    } catch (const LakeletError&) {
      lake_.reset();
      return 0;
    }
  }

 private:
  std::string definitions() const {
    const std::shared_ptr<Storage> tree = Storage::of(folder_, {});
    std::string seen;
    const auto add = [&](const fs::path& file) {
      seen += describe(file, tree->stamp_now(folder_ / file).value_or(FileStamp()));
    };
    add(settings_file);
    for (const char* folder : {models_folder, tests_folder, macros_folder})
      std::ranges::for_each(list_project_files(folder_, folder, ".sql"), add);
    std::ranges::for_each(list_project_files(folder_, models_folder, ".py"), add);
    return seen;
  }

  void load() {
    project_.reset();
    lake_.reset();
    connectors_.clear();
    logs_.clear();
    failure_ = or_error([&] {
      project_ = load_project(folder_, options_, run_.lake);
      for (const ProjectSource& source : project_->versioned_sources) {
        if (source.settings.kind == postgres::connector_kind) watch_log_of(source);
      }
      return "";
    });
  }

  void watch_log_of(const ProjectSource& source) {
    const auto table = std::static_pointer_cast<postgres::PostgresSource>(make_source(options_, source.settings));
    Options lazily = options_;
    lazily.create_lazily = true;
    const std::string lake = lake_address(*open_database(project_->lake, lazily));
    logs_.try_emplace(table->address().text(), table->address(), lake, options_.branch == main_branch)
        .first->second.add(table->table());
  }

  std::string files_of(const FileSettings& source) {
    std::string seen;
    for (const SourceFile& file :
         list_files(source, project_->folder, project_->lake, options_.storage_options, cancellation_).files) {
      FileStamp& closed = closed_[file.name];
      if (closed != file.stamp && (source.reading.read_open_files || !file.storage->is_being_written(file.path)))
        closed = file.stamp;
      if (closed != FileStamp()) seen += describe(file.name, closed);
    }
    return seen;
  }

  std::string version_of(const ProjectSource& source) {
    auto& [connector, version] = connectors_[source.name];
    if (!connector) connector = make_source(with_lake_sources(options_), source.settings);
    const std::string id = connector->table_id();
    version = connector->changes(version).end;
    return fmt::format("{} {}\n", id, *version);
  }

  fs::path folder_;
  const Options& options_;
  const ProjectRunOptions& run_;
  Cancellation cancellation_;
  std::string definitions_;
  std::string failure_;
  std::optional<Project> project_;
  DatabasePtr lake_;
  /// Each file's stamp when it was last seen with no writer.
  std::map<std::string, FileStamp> closed_;
  std::map<std::string, std::pair<std::shared_ptr<VersionedSource>, std::optional<OutsideVersion>>> connectors_;
  std::map<std::string, LogWatcher> logs_;
};

void sleep_for(std::chrono::milliseconds time, Cancellation& cancellation) {
  for (const auto end = Clock::now() + time; Clock::now() < end; cancellation.check()) {
    std::this_thread::sleep_for(std::min<Clock::duration>(end - Clock::now(), std::chrono::milliseconds(25)));
  }
}

void watch(const fs::path& project, const RefreshOptions& options, const Options& lake_options,
           const WatchOptions& watching, const ProjectRunOptions& run) {
  // Files that never come to rest are taken after so many looks. A failure may pass by itself, as an outage does.
  constexpr int most_restless_looks = 10;
  constexpr int looks_before_retry = 30;
  const CallScope scope(lake_options.should_cancel);
  Cancellation cancellation(lake_options.should_cancel);
  InputPoller poller(project, lake_options, run);
  RefreshOptions refresh = options;
  std::string seen = poller.look();
  std::string last_failure;
  for (bool is_retry = false;;) {
    std::string failure;
    Version version = poller.lake_version();
    poller.note_run();
    try {
      const Report report = with_lakelet_errors([&] { return run_project(project, refresh, lake_options, run); });
      refresh.full = false;
      version = report.version;
      for (const Failure& one : report.failures) failure += one.message;
      if (!is_retry || failure != last_failure) watching.on_report(report);
    } catch (const CancelledError&) {
      throw;
    } catch (const LakeletError& error) {
      if (CallScope::is_cancelled()) throw;
      failure = error.what();
      for (const Failure& one : error.failures()) failure += one.message;
      if (!is_retry || failure != last_failure) watching.on_error(error);
    }
    last_failure = failure;

    const std::string ran_on = seen;
    for (int looks = 1, restless = 0;; ++looks) {
      sleep_for(watching.interval, cancellation);
      const std::string before = std::exchange(seen, poller.look());
      const bool has_changed = seen != ran_on || poller.lake_version() > version;
      const bool has_news = !has_changed && poller.has_logged_news();
      is_retry = !has_changed && (!has_news || !failure.empty());
      if (has_news) break;
      if (has_changed ? seen == before || ++restless == most_restless_looks
                      : !failure.empty() && looks >= looks_before_retry)
        break;
    }
  }
}

}  // namespace

void watch_project(const fs::path& project, const RefreshOptions& refresh, const Options& options,
                   const WatchOptions& watching, const ProjectRunOptions& run) {
  try {
    watch(project_folder(project), refresh, options, watching, run);
  } catch (const CancelledError&) {
    return;
  }
}

}  // namespace lakelet
