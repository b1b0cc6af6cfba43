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
  /// The files that are there now, in the order of their names.
  std::vector<ComparedFile> files{};
  /// The files that have gone since the last pull.
  std::vector<std::string> removed{};
  /// The files that are not there, but whose rows stay.
  std::map<std::string, FileRecord> kept{};
  /// The files whose rows are to be deleted.
  std::set<std::string> dropped{};
  /// Whether the new stamps of files that were only touched are worth a commit.
  bool has_stale_stamps = false;

  bool any() const;
  /// Returns what the position holds once these changes are in the table.
  std::map<std::string, FileRecord> records() const;
};

/// Which files a comparison reads in order to hash them.
enum class Hashing : std::uint8_t {
  /// Only those that may be either edited or unchanged. The others get no hash, so the result cannot be recorded.
  least,
  /// Every file whose stamp does not show it to be unchanged.
  changed,
  all,
};

/// In the mode "latest" only the last file counts, which with `keep_removed` may be a removed one. A renamed file
/// counts as one that was removed and one that is new; see renamed_files.h.
FileChanges compare_files(std::vector<SourceFile> files, const FilePosition& position, FileMode mode, bool keep_removed,
                          Hashing hashing, Cancellation& cancellation);

}  // namespace lakelet
