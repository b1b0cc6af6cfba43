#include "sources/files/archived_rows.h"

#include "sources/files/empty_files.h"
#include "sources/files/file_listing.h"
#include "sources/files/file_source.h"
#include "sources/files/notices.h"
#include "sources/files/renamed_files.h"
#include "sources/files/source_rows.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

std::map<std::string, FileRecord> find_archived(Session& session, const Relation& source, const fs::path& project) {
  Workspace& workspace = session.workspace();
  const FileSettings settings = remembered_settings(source);
  if (source.table->row_count == 0 || (!settings.keep_removed && settings.allow_empty)) return {};
  const FilePosition position = FilePosition::read(workspace, source.source->position);
  std::vector<SourceFile> files;
  try {
    files = list_files(session, settings, project.empty() ? remembered_project(source) : project).files;
  } catch (const CancelledError&) {
    throw;
  } catch (const UnsupportedError&) {
    // The folder has become a Delta or an Iceberg table, which holds the files that were there.
    if (!settings.keep_removed) return {};
  } catch (const LakeletError&) {
    return position.files;
  }
  if (!settings.keep_removed) {
    return are_blank(workspace, settings, files) ? position.files : std::map<std::string, FileRecord>();
  }
  skip_blank_files(workspace, settings, position, files);
  FileChanges changes =
      compare_files(std::move(files), position, settings.mode, true, Hashing::changed, workspace.cancellation);
  follow_renames(changes, false);
  return std::move(changes.kept);
}

}  // namespace

ArchivedRows::ArchivedRows(Session& session, const Relation& source, const fs::path& project)
    : workspace_(session.workspace()), source_(source), files_(find_archived(session, source, project)) {}

void ArchivedRows::forget_found(const std::vector<ComparedFile>& files) {
  for (const ComparedFile& one : files) {
    if (one.status == FileStatus::unchanged) files_.erase(one.file.name);
  }
  for (const std::string& name : find_renamed(files_, files, true)) files_.erase(name);
}

RowIdSet ArchivedRows::rows_in_table(const TableVersion& table) const {
  const auto keys = files_ | std::views::keys;
  return rows_of_files(workspace_, table, FileNames(keys.begin(), keys.end()));
}

void ArchivedRows::refuse_loss(std::uint64_t rows, const std::string& cause, const std::string& hint) const {
  const auto names = files_ | std::views::keys;
  throw InvalidInputError(
      fmt::format("the source {} holds rows that its files no longer have, from {}, and {} would delete {} of them",
                  source_.name, list_some({names.begin(), names.end()}), cause, rows),
      hint);
}

void ArchivedRows::check_kept(const TablePtr& later, const std::string& cause, const std::string& hint) const {
  const std::uint64_t before = rows_in_table(*source_.table).size();
  const std::uint64_t after = later ? rows_in_table(*later).size() : 0;
  if (after < before) refuse_loss(before - after, cause, hint);
}

void ArchivedRows::check_held_by(const TablePtr& earlier, const std::string& cause, const std::string& hint) const {
  // A table that was built again shares no row ids with the one before it.
  if (!earlier || earlier->id != source_.table->id) return check_kept(earlier, cause, hint);
  const RowIdSet lost = rows_in_table(*source_.table) - rows_in_table(*earlier);
  if (!lost.empty()) refuse_loss(lost.size(), cause, hint);
}

void check_can_drop(Session& session, const Relation& relation, const fs::path& project) {
  if (!relation.source || relation.source->kind != file_source_kind) return;
  const char* keeping = project.empty()
                            ? "to keep them, give the new source another name; "
                            : "to keep them, put the source back as it was, or use ALTER TABLE ... RENAME TO if it "
                              "has a new name; ";
  ArchivedRows(session, relation, project).check_kept(nullptr, "dropping it", keeping + drop_advice(!project.empty()));
}

void check_can_roll_back(Session& session, const Relation& relation, const Relation* earlier) {
  const auto reads_files = [](const Relation* one) {
    return one != nullptr && one->source && one->source->kind == file_source_kind;
  };
  if (!reads_files(&relation)) return;
  ArchivedRows(session, relation, {})
      .check_held_by(reads_files(earlier) ? earlier->table : nullptr, "the rollback",
                     "to keep them, put the files back first; to delete them, pass --allow-drop or allow_drop=True");
}

std::string drop_advice(bool is_project) {
  return is_project ? "to delete them, run with --allow-drop" : "to delete them, call remove_source first";
}

}  // namespace lakelet
