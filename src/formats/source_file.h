// One of a source's files, and how to tell whether it has changed.
#pragma once

#include "base/concurrency/cancellation.h"
#include "formats/file_settings.h"
#include "store/storage.h"

namespace lakelet {

struct SourceFile {
  /// The name that messages and `_file` give: relative to the project, if there is one.
  std::string name;
  std::shared_ptr<const Storage> storage;
  /// The path within that storage.
  std::string path;
  FileFormat format = FileFormat::csv;
  /// The file's stamp when it was listed.
  FileStamp stamp{};
  /// The column and value of each folder such as year=2024 between the source's root and the file.
  std::vector<std::pair<std::string, std::string>> partitions{};
  /// Whether a program is still writing it. Then `open` throws, and `stamp` is from when it was last read.
  bool is_being_written = false;

  /// "data/a.csv, line 7", or in Parquet or Excel "data/a.parquet, row 7". For line 0, just the name.
  std::string place(std::uint64_t line) const;
  std::unique_ptr<ObjectReader> open() const;
};

[[noreturn]] void throw_file_changed(const SourceFile& file);
/// The message about a file that a program is still writing.
std::string describe_unfinished_file(const SourceFile& file);

struct FileContent {
  FileStamp stamp{};
  std::array<char, 16> hash{};
  /// Whether it was hashed within a clock tick of its last write, so that a later write could keep the same stamp.
  bool racy = false;
  /// The inode's number, by which the file is recognized after a rename.
  std::uint64_t inode = 0;
};

FileContent hash_file(const SourceFile& file, Cancellation& cancellation);

/// Runs `read`, and then makes sure that all it saw was `content`. If the file changed meanwhile, throws
/// InvalidInputError in place of whatever error its torn text caused.
void read_unchanged(const SourceFile& file, FileContent& content, Cancellation& cancellation,
                    const std::function<void()>& read);

}  // namespace lakelet
