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
  /// As the log spells it.
  std::string path;
  /// The same for every spelling of that path. Only an action that was read from a log has it.
  std::string place{};
  /// By physical name. Empty text is NULL.
  std::map<std::string, std::string> partition_values{};
  std::uint64_t size_bytes = 0;
  /// When it was written, or removed.
  std::int64_t milliseconds = 0;
  bool changes_data = true;
  /// JSON text, or empty.
  std::string statistics{};
  std::map<std::string, std::string> tags{};
  std::optional<DeletionVector> deleted{};

  /// The place and the deletion vector, which together make a logical file.
  std::string identity() const;
  /// Of the Parquet file, deleted or not. None if the statistics do not say.
  std::optional<std::uint64_t> rows() const;

  Json to_add() const;
  Json to_remove() const;
  Json to_change_file() const;
};

using FilePtr = std::shared_ptr<const FileAction>;
using FileList = std::vector<FilePtr>;

struct DeltaActions {
  /// That of the table's folder, in which relative paths start.
  std::string table_address;
  /// Null where there is none.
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
  /// The same for a file with one on each line.
  void take_lines(ByteView text, const std::string& address);

  /// False if it only moves rows between files, as OPTIMIZE does.
  bool changes_data() const;
};

/// A member of an object, or null.
const Json& member_of(const Json& object, std::string_view name);

Bytes read_whole(const ObjectReader& object);

}  // namespace lakelet::delta
