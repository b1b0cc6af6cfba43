// One of a source's files, and how to tell whether it has changed.
#pragma once

#include <sys/stat.h>

#include "base/cancellation.h"
#include "connectors/files/file_settings.h"

namespace lakelet {

/// What can be learned of a file without opening it.
struct FileStamp {
  std::uint64_t size_bytes = 0;
  std::int64_t modified_nanos = 0;
  /// The inode's change time, which no program can set back.
  std::int64_t changed_nanos = 0;

  static FileStamp of(const struct stat& status);
  bool operator==(const FileStamp&) const = default;
};

struct SourceFile {
  /// As messages and `_file` give it: relative to the project, if there is one.
  std::string name;
  /// Absolute.
  std::string path;
  FileFormat format = FileFormat::csv;
  /// When it was listed.
  FileStamp stamp{};
  /// The column and value of each folder such as year=2024 between the source's root and the file.
  std::vector<std::pair<std::string, std::string>> partitions{};

  /// "data/a.csv, line 7"; in Parquet, "data/a.parquet, row 7". Just the name for 0.
  std::string place(std::uint64_t line) const;
};

struct FileContent {
  FileStamp stamp{};
  std::array<char, 16> hash{};
  /// It was hashed within a clock tick of its last write, so a later write could have left the stamp as it is.
  bool racy = false;
};

FileContent hash_file(const SourceFile& file, Cancellation& cancellation);

/// Runs `read`, and then makes sure that all it saw was `content`. A file that changed meanwhile is an
/// InvalidInputError, in place of whatever error its torn text caused.
void read_unchanged(const SourceFile& file, FileContent& content, Cancellation& cancellation,
                    const std::function<void()>& read);

/// For a file that was listed and cannot be opened.
[[noreturn]] void throw_file_changed(const SourceFile& file);

}  // namespace lakelet
