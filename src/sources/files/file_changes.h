// Compares a source's files with what it has read of them.
#pragma once

#include "sources/files/file_position.h"

namespace lakelet {

enum class FileStatus : std::uint8_t { unchanged, added, edited };

struct ComparedFile {
  SourceFile file;
  FileContent content;
  FileStatus status;
};

struct FileChanges {
  /// All that are there now, in the order of their names.
  std::vector<ComparedFile> files{};
  /// Those that have gone since the last pull.
  std::vector<std::string> removed{};
  /// The files that are not there and whose rows are to stay, and those whose rows are to go.
  std::map<std::string, FileRecord> kept{};
  std::set<std::string> dropped{};
  /// Whether the new stamps of files that were only touched are worth a commit.
  bool has_stale_stamps = false;

  bool any() const;
  /// What the position holds once these changes are in the table.
  std::map<std::string, FileRecord> records() const;
};

/// Hashes only the files whose stamps do not vouch for them, unless `distrust_stamps`. A renamed file counts as
/// one that was removed and one that is new; see renamed_files.h.
FileChanges compare_files(std::vector<SourceFile> files, const FilePosition& position, bool keep_removed,
                          bool distrust_stamps, Cancellation& cancellation);

/// The same for the mode "latest": it passes over all but the last file, which with `keep_removed` may be a removed
/// one.
FileChanges compare_last_file(std::vector<SourceFile> files, const FilePosition& position, bool keep_removed,
                              bool distrust_stamps, Cancellation& cancellation);

}  // namespace lakelet
