// The entries of a Delta log, whether they come from a commit or from a checkpoint.
#pragma once

#include <map>
#include <optional>

#include "columnar/duckdb.h"
#include "store/object_store.h"

namespace lakelet::delta {

/// Where the positions of a file's deleted rows are.
struct DeletionVector {
  std::string storage_type;
  std::string path_or_bytes;
  std::optional<std::uint64_t> offset;
  std::uint64_t size_bytes = 0;
  std::uint64_t rows = 0;
};

/// An `add`, a `remove` or a `cdc` action.
struct FileAction {
  /// The file's path, as the log spells it.
  std::string path;
  /// The path in a form that is the same for all its spellings. Only an action that was read from a log has it.
  std::string place{};
  /// The partition values, by the column's physical name. Empty text is NULL.
  std::map<std::string, std::string> partition_values{};
  std::uint64_t size_bytes = 0;
  /// When the file was written or removed, in milliseconds since 1970.
  std::int64_t milliseconds = 0;
  bool changes_data = true;
  /// The file's statistics as JSON text, or empty.
  std::string statistics{};
  std::map<std::string, std::string> tags{};
  std::optional<DeletionVector> deleted{};

  /// The place and the deletion vector, which together make a logical file.
  std::string identity() const;
  /// The number of rows in the Parquet file, including deleted ones. None if the statistics do not say.
  std::optional<std::uint64_t> rows() const;

  Json to_add() const;
  Json to_remove() const;
  Json to_change_file() const;
};

using FilePtr = std::shared_ptr<const FileAction>;
using FileList = std::vector<FilePtr>;

struct DeltaActions {
  /// The address of the table's folder, in which relative paths start.
  std::string table_address;
  /// The bodies of the `protocol` and `metaData` actions. Each is null if there is no such action.
  Json protocol{};
  Json metadata{};
  FileList added{};
  FileList removed{};
  FileList change_files{};
  std::vector<Json> transactions{};
  std::vector<Json> domains{};
  std::vector<std::string> sidecars{};

  /// Takes in an object such as {"add": {...}}, and ignores a kind that it does not know. `address` is for errors.
  void take(const Json& action, const std::string& address);
  /// Takes in a file that has one action on each line.
  void take_lines(ByteView text, const std::string& address);

  /// Whether the actions change rows. False if they only move rows between files, as OPTIMIZE does.
  bool changes_data() const;
};

Bytes read_whole(const ObjectReader& object);

}  // namespace lakelet::delta
