// One of a source's files, and how to tell whether it has changed.
#pragma once

#include "base/concurrency/cancellation.h"
#include "formats/file_settings.h"
#include "store/storage.h"

namespace lakelet {

struct SourceFile {
  /// As messages and `_file` give it: relative to the project, if there is one.
  std::string name;
  std::shared_ptr<const Storage> storage;
  /// The path within that storage.
  std::string path;
  FileFormat format = FileFormat::csv;
  /// When it was listed.
  FileStamp stamp{};
  /// The column and value of each folder such as year=2024 between the source's root and the file.
  std::vector<std::pair<std::string, std::string>> partitions{};
  /// If so, it cannot be opened, and `stamp` is that of when it was last read.
  bool is_being_written = false;

  /// "data/a.csv, line 7"; in Parquet or Excel, "data/a.parquet, row 7". Just the name for 0.
  std::string place(std::uint64_t line) const;
  std::unique_ptr<ObjectReader> open() const;
};

[[noreturn]] void throw_file_changed(const SourceFile& file);
/// What is said of one that is being written.
std::string describe_open_file(const SourceFile& file);

struct FileContent {
  FileStamp stamp{};
  std::array<char, 16> hash{};
  /// It was hashed within a clock tick of its last write, so a later write could have left the stamp as it is.
  bool racy = false;
  /// As in FileIdentity.
  std::uint64_t inode = 0;
};

FileContent hash_file(const SourceFile& file, Cancellation& cancellation);

/// Runs `read`, and then makes sure that all it saw was `content`. A file that changed meanwhile is an
/// InvalidInputError, in place of whatever error its torn text caused.
void read_unchanged(const SourceFile& file, FileContent& content, Cancellation& cancellation,
                    const std::function<void()>& read);

}  // namespace lakelet
