// A source whose table holds the rows of its CSV, JSON, Excel and Parquet files as they are now.
//
// Rule:  Δ = rows(new files) + rows(edited files) − stored rows(edited and removed files), consolidated.
//        In the mode "latest" only the last file is there; for "upsert", see upsert_winners.h.
// State: each file's stamp and hash; each row's file, in the column `_file`.
// Cost:  a stat for each file, or on S3 a listing of each folder, plus two passes over those that changed. Values
//        that the columns cannot hold make it choose their types again from all the files, and read those again.
#pragma once

#include <filesystem>

#include "formats/file_settings.h"
#include "lakelet/file_source.h"
#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

constexpr const char* file_source_kind = "files";

/// Pulls a project's file source, and creates it if need be. Changed settings make it read everything again, as `full`
/// does; another `project` folder does not. The name must be canonical, and not that of a table or a view. Unless
/// `allow_drop`, it throws InvalidInputError if the settings would delete archived rows.
SourceReport pull_project_files(Session& session, const FileSettings& settings, const std::filesystem::path& project,
                                bool full, bool allow_drop);

/// Creates a file source that no project defines, and pulls it at once, since only its files tell its columns. It
/// replaces a source of another kind with that name. A relative path starts at the working folder, and `_file` is
/// absolute. Throws InvalidInputError for an unknown `mode` or `on_remove`.
SourceReport add_file_source(Session& session, const std::string& name, const FileSource& files,
                             const SourceOptions& options);

/// Pulls a file source with the settings that the lake remembers. Throws InvalidInputError if `has_lake_moved`.
SourceReport pull_remembered_files(Session& session, const std::string& name, bool full);

/// Is called when a merged branch has changed or dropped `own`. A file source that keeps removed files cannot start
/// empty, so this pulls it with the branch's settings and returns true. Throws InvalidInputError if rows that only the
/// lake has would be lost.
bool merge_file_source(Session& session, const Relation& own, const Relation* theirs);

/// Return the settings of a file source's last pull, and the folder at which its relative path started.
FileSettings remembered_settings(const Relation& source);
std::filesystem::path remembered_project(const Relation& source);

/// Whether the source belongs to a project, and the lake has been moved or copied since that last ran.
bool has_lake_moved(Database& database, const Relation& source);

}  // namespace lakelet
