#include "sources/source_status.h"

#include "base/concurrency/cancellable_lock.h"
#include "connectors/attaching.h"
#include "sources/files/empty_files.h"
#include "sources/files/file_listing.h"
#include "sources/files/file_position.h"
#include "sources/files/file_source.h"

namespace lakelet {
namespace {

/// It hashes a file only if that has its old size, and its stamp does not vouch for it.
bool is_edited(const SourceFile& file, const FileRecord& record, Cancellation& cancellation) {
  const FileContent& known = record.content;
  if (record.gone || file.stamp.size_bytes != known.stamp.size_bytes) return true;
  return (file.stamp != known.stamp || known.racy) && hash_file(file, cancellation).hash != known.hash;
}

SourceStatus look_at_files(Session& session, const Relation& relation) {
  const Source& source = *relation.source;
  const std::string lake = lake_address(session.database());
  if (source.from_project && source.settings.at("lake") != lake) {
    return {.obstacle = "the lake has moved since its project last ran"};
  }
  Workspace& workspace = session.workspace();
  const FileSettings settings = remembered_settings(relation);
  std::vector<SourceFile> files = list_files(settings, source.settings.at("project").get<std::string>(), lake,
                                             session.database().options().storage_options, workspace.cancellation)
                                      .files;
  FilePosition position = FilePosition::read(workspace, source.position);
  pass_over_blank_files(workspace, settings, position, files);
  std::map<std::string, FileRecord> unseen = std::move(position.files);
  if (settings.mode == FileMode::latest && !files.empty()) {
    if (!unseen.empty() && files.back().name < unseen.rbegin()->first) {
      return {.news = settings.keep_removed ? "" : "its newest file was removed"};
    }
    files.erase(files.begin(), files.end() - 1);
    std::erase_if(unseen, [&](const auto& known) { return known.first != files[0].name; });
  }

  std::uint64_t added = 0;
  std::uint64_t edited = 0;
  for (const SourceFile& file : files) {
    const auto known = unseen.extract(file.name);
    if (known.empty()) {
      ++added;
    } else if (is_edited(file, known.mapped(), workspace.cancellation)) {
      ++edited;
    }
  }
  std::vector<std::string> news;
  if (added != 0) news.push_back(format_count(added, "new file"));
  if (edited != 0) news.push_back(format_count(edited, "edited file"));
  if (!unseen.empty() && !settings.keep_removed) news.push_back(format_count(unseen.size(), "removed file"));
  return {.news = fmt::to_string(fmt::join(news, ", "))};
}

SourceStatus look_at_table(Session& session, const Relation& relation) {
  const auto attached = attached_source(session.database(), relation);
  if (!attached) return {.obstacle = "it is detached"};
  const std::optional<OutsidePosition>& position = relation.source->outside;
  if (!position) return {.news = "it has not been read yet"};
  const CancellableLock turn(attached->turn);
  if (attached->connector->table_id() != position->table_id) return {.news = "it is another table than before"};
  const OutsideVersion latest = attached->connector->changes(position->version).end;
  if (latest == position->version) return {};
  return {.news = fmt::format("it holds version {}, and the latest is {}", position->version, latest)};
}

}  // namespace

SourceStatus look_at_source(Session& session, const Relation& source) {
  session.database().report_progress("looking at " + source.name);
  try {
    return with_lakelet_errors([&] {
      return source.source->kind == file_source_kind ? look_at_files(session, source) : look_at_table(session, source);
    });
  } catch (const CancelledError&) {
    throw;
  } catch (const LakeletError& error) {
    return {.obstacle = error.what()};
  }
}

}  // namespace lakelet
