// The place where one Delta table lives, and the DuckDB instance that reads and writes its Parquet files.
#pragma once

#include <mutex>

#include "base/environment.h"
#include "columnar/duckdb.h"
#include "store/storage.h"

namespace lakelet::delta {

/// Thread-safe.
class DeltaFolder {
 public:
  DeltaFolder(std::shared_ptr<ObjectStore> store, Environment environment)
      : store_(std::move(store)), environment_(std::move(environment)) {}

  /// The folder at a path or a URI. Nothing is touched yet, and errors leave out what could be a credential.
  static std::shared_ptr<DeltaFolder> at(const std::string& uri);

  void use_storage_options(const StorageOptions& options);
  ObjectStore& store() const { return *store_; }
  const Environment& environment() const { return environment_; }
  std::string address() const { return store_->address(""); }

  /// The key of a path as the log spells it. Throws UnsupportedError if it leads out of the table's folder.
  std::string key_of(const std::string& path) const;
  /// Opens an object that the log names. Throws CorruptDataError if it is missing.
  std::shared_ptr<ObjectReader> open(const std::string& key) const;

  /// A new connection with an open transaction. It must not outlive this folder.
  std::unique_ptr<duckdb::Connection> connect();

 private:
  std::shared_ptr<ObjectStore> store_;
  /// Where `store_` came from. Null unless the folder was made by `at`.
  std::shared_ptr<Storage> storage_;
  Environment environment_;
  std::once_flag started_;
  std::unique_ptr<duckdb::DuckDB> duckdb_;
};

using FolderPtr = std::shared_ptr<DeltaFolder>;

/// Normalizes a path from the log. Returns its key if it is in the table's folder, and otherwise a text that starts
/// with "/" or "../".
std::string resolve_path(const std::string& table_address, const std::string& path);

/// Formats 16 bytes as 8-4-4-4-12 hex digits.
std::string format_uuid(ByteView bytes);

}  // namespace lakelet::delta
