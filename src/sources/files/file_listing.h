// Finds the files that a source's path stands for.
#pragma once

#include <filesystem>

#include "formats/source_file.h"
#include "query/session.h"

namespace lakelet {

struct FileListing {
  /// The files, in the order of their names.
  std::vector<SourceFile> files;
  /// The names of what was left out and might hold data.
  std::vector<std::string> skipped;
};

/// A relative path starts at `project`; with none, or on S3, the path and the names are absolute. The folder `lake`
/// is never entered. Throws NotFoundError if the file or folder, or the part of a glob before its first wildcard, is
/// not there: that must not pass for a source with no rows.
FileListing list_files(const FileSettings& settings, const std::filesystem::path& project, const std::string& lake,
                       const StorageOptions& options, Cancellation& cancellation);
/// Lists the files for a source or a load of the session's lake.
FileListing list_files(Session& session, const FileSettings& settings, const std::filesystem::path& project);

/// Whether the name is that of a hidden file, an editor's backup or an unfinished download.
bool is_scratch_file(const std::string& name);

}  // namespace lakelet
