// The data files and change data files of one commit, while they are written.
#pragma once

#include "columnar/field.h"
#include "connectors/delta/folder.h"
#include "connectors/delta/row_keys.h"

namespace lakelet::delta {

/// A delete rewrites a whole file, so files are small.
struct FileLimits {
  explicit FileLimits(const Tuning& tuning) : rows(std::max<std::uint64_t>(tuning.row_group_rows / 8, 4)) {}

  /// How full a file of that size is, where 1 is full.
  double fill(std::uint64_t file_rows, std::uint64_t file_key_bytes) const {
    return std::max(static_cast<double>(file_rows) / static_cast<double>(rows),
                    static_cast<double>(file_key_bytes) / static_cast<double>(key_bytes));
  }

  std::uint64_t rows;
  std::uint64_t key_bytes = 4 << 20;
};

/// Writes a commit's files, each of which is durable once it is listed. The destructor deletes them unless `are_kept`.
class NewFiles {
 public:
  NewFiles(DeltaFolder& folder, ClientContext& context, const Fields& fields);
  NewFiles(const NewFiles&) = delete;
  NewFiles& operator=(const NewFiles&) = delete;
  ~NewFiles();

  /// Adds the row that has this key (see row_keys.h) to the current data file. Keys must ascend until `end_file`.
  void add_row(ByteView key);
  void end_file();
  void add_changes(DataChunk& rows, const char* change_type);
  void end_changes();

  const FileLimits& limits() const { return limits_; }
  const FileList& data_files() const { return data_files_; }
  const FileList& change_files() const { return change_files_; }

  /// Whether a commit may name the files, so that they must not be deleted.
  bool are_kept = false;

 private:
  FileAction store(const std::string& prefix, ColumnDataCollection& rows);

  DeltaFolder& folder_;
  ClientContext& context_;
  const Fields& fields_;
  FileLimits limits_;
  std::vector<std::string> keys_;
  FileList data_files_;
  FileList change_files_;

  RowBuffer encoded_;
  ColumnDataCollection rows_;
  Bytes first_key_;
  Bytes last_key_;
  std::uint64_t key_bytes_ = 0;
  ColumnDataCollection changes_;
};

/// The current time as the log spells it, in milliseconds since 1970.
std::int64_t now_milliseconds(const Environment& environment);

}  // namespace lakelet::delta
