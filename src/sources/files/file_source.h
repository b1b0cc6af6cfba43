// A source whose table holds the rows of its CSV, JSON, Excel and Parquet files as they are now.
//
// Rule:  Δ = rows(new files) + rows(edited files) − stored rows(edited and removed files), consolidated.
//        In the mode "latest" only the last file is there; for "upsert", see key_contest.h.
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

/// Creates the source if need be. Other settings than last time make it read everything again, as `full` does; another
/// `project` folder does not. The name is canonical, and not that of a table or a view. Unless `allow_drop`,
/// settings that would delete archived rows are an InvalidInputError.
SourceReport pull_project_files(Session& session, const FileSettings& settings, const std::filesystem::path& project,
                                bool full, bool allow_drop);

/// The same for one that no project defines. It is pulled at once, since only its files tell its columns. A relative
/// path starts at the working folder, and `_file` is absolute. InvalidInputError for another mode than "union",
/// "upsert" or "latest", or another `on_remove` than "delete" or "keep". A source of another kind with that name is
/// replaced.
SourceReport add_file_source(Session& session, const std::string& name, const FileSource& files,
                             const SourceOptions& options);

/// With the settings and the folder that the lake remembers. InvalidInputError if a project's lake has moved since.
SourceReport pull_remembered_files(Session& session, const std::string& name, bool full);

/// For the merge of a branch that has changed or dropped `own`. A file source that keeps removed files cannot start
/// empty, so it is pulled with the branch's settings, and then this gives true. InvalidInputError if rows that only
/// the lake has would be lost.
bool merge_file_source(Session& session, const Relation& own, const Relation* theirs);

/// Those that the lake remembers of a file source.
FileSettings remembered_settings(const Relation& source);

}  // namespace lakelet
