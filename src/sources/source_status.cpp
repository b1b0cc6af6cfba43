// Tells whether a pull of a source would find anything new.
#include "sources/sources.h"

#include "base/concurrency/cancellable_lock.h"
#include "connectors/attaching.h"
#include "sources/files/empty_files.h"
#include "sources/files/file_changes.h"
#include "sources/files/file_listing.h"
#include "sources/files/file_source.h"
#include "sources/postgres/peeking.h"

namespace lakelet {
namespace {

Staleness stale_because(const std::string& reason) { return {.stale = true, .reason = reason}; }

Staleness unchecked_because(const Relation& source, const std::string& reason) {
  return {.unchecked = {{source.name, reason}}};
}

Staleness staleness_of_files(Session& session, const Relation& source) {
  if (has_lake_moved(session.database(), source)) {
    return unchecked_because(source, "the lake has moved since its project last ran");
  }
  Workspace& workspace = session.workspace();
  const FileSettings settings = remembered_settings(source);
  std::vector<SourceFile> files = list_files(session, settings, remembered_project(source)).files;
  const FilePosition position = FilePosition::read(workspace, source.source->position);
  skip_blank_files(workspace, settings, position, files);
  FileChanges changes = compare_files(std::move(files), position, settings.mode, settings.keep_removed, Hashing::least,
                                      workspace.cancellation);
  if (settings.mode == FileMode::latest && !changes.files.empty() && !changes.dropped.empty()) {
    if (changes.files[0].file.name < *changes.dropped.rbegin()) return stale_because("its newest file was removed");
    // The new file takes the place of the earlier one, which need not have been removed.
    changes.dropped.clear();
  }
  std::vector<std::string> parts;
  const auto add = [&](std::uint64_t count, const char* noun) {
    if (count != 0) parts.push_back(format_count(count, noun));
  };
  add(std::ranges::count(changes.files, FileStatus::added, &ComparedFile::status), "new file");
  add(std::ranges::count(changes.files, FileStatus::edited, &ComparedFile::status), "edited file");
  add(changes.dropped.size(), "removed file");
  return parts.empty() ? Staleness() : stale_because(fmt::to_string(fmt::join(parts, ", ")));
}

Staleness staleness_of_table(Session& session, const Relation& source) {
  const auto attached = attached_source(session.database(), source);
  if (!attached) return unchecked_because(source, "it is detached");
  const std::optional<OutsidePosition>& position = source.source->outside;
  if (!position) return stale_because("it has not been read yet");
  const CancellableLock turn(attached->turn);
  if (attached->connector->table_id() != position->table_id) return stale_because("it is another table than before");
  const OutsideVersion latest = attached->connector->changes(position->version).end;
  if (latest == position->version) return {};
  return stale_because(fmt::format("it holds version {}, and the latest is {}", position->version, latest));
}

}  // namespace

std::map<std::string, SourceStatus, NameOrder> source_statuses(const DatabasePtr& database,
                                                               const SnapshotPtr& snapshot) {
  std::map<std::string, SourceStatus, NameOrder> statuses;
  for (const auto& [name, source] : snapshot->relations) {
    if (!source.source || statuses.contains(name)) continue;
    database->report_progress("looking at " + name);
    Session session(database, snapshot);
    const DeclaredSources together = sources_pulled_with(*snapshot, name, {});
    try {
      with_lakelet_errors([&] {
        if (!together.empty()) return statuses.merge(postgres_statuses(session, together));
        const auto look = source.source->kind == file_source_kind ? staleness_of_files : staleness_of_table;
        statuses.emplace(name, SourceStatus{look(session, source)});
      });
    } catch (const CancelledError&) {
      throw;
    } catch (const LakeletError& error) {
      statuses[name] = {unchecked_because(source, error.what())};
      for (const auto& [other, settings] : together)
        statuses[other] = {unchecked_because(snapshot->at(other), error.what())};
    }
  }
  return statuses;
}

}  // namespace lakelet
