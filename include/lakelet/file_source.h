// CSV, JSON or Parquet files as a source.
#pragma once

#include <string>

namespace lakelet {

/// Its table holds the rows of its files as they are now.
struct FileSource {
  /// A file, a folder or a glob.
  std::string path;
  /// "union": the rows of all files. "upsert": for each key, those of the last file by path. "latest": the last file's.
  std::string mode = "union";
  /// Whether the rows of a file that is removed go ("delete") or stay ("keep").
  std::string on_remove = "delete";
};

}  // namespace lakelet
