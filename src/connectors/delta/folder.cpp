#include "connectors/delta/folder.h"

#include <filesystem>

#include "base/credentials.h"
#include "base/uri.h"
#include "connectors/bare_connection.h"
#include "lakelet/error.h"

namespace lakelet::delta {
namespace {

// Other tools skip the log's hidden files.
constexpr const char* tmp_prefix = "_delta_log/.draft-";

/// The path of a `file:` URI that names no other host.
std::optional<std::string> local_path(const std::string& uri) {
  for (const std::string_view start : {"file:///", "file://localhost/"}) {
    if (uri.starts_with(start)) return percent_decode(uri.substr(start.size() - 1));
  }
  if (uri.starts_with("file:/") && !uri.starts_with("file://")) return percent_decode(uri.substr(5));
  return std::nullopt;
}

/// Makes a local table's path absolute and normal, since the paths in its log are compared with it.
std::string address_of_table(const std::string& uri) {
  const std::optional<std::string> local = local_path(uri);
  if (!local && is_uri(uri)) return uri;
  const std::string path = local.value_or(uri);
  check_path(path, "give the path of the Delta table's folder");
  std::filesystem::path root = std::filesystem::absolute(path);
  // After a symbolic link, ".." is not the folder that the text suggests.
  if (std::error_code error; path.find("..") != std::string::npos) {
    const std::filesystem::path resolved = std::filesystem::weakly_canonical(root, error);
    if (!error) root = resolved;
  }
  return root.lexically_normal();
}

}  // namespace

std::string resolve_path(const std::string& table_address, const std::string& path) {
  const std::optional<std::string> local = local_path(path);
  std::string place = local ? *local : percent_decode(path);
  // These are Hadoop's names for the same place.
  if (place.starts_with("s3a://") || place.starts_with("s3n://")) place.erase(2, 1);
  if (place.starts_with(table_address + "/")) {
    place.erase(0, table_address.size() + 1);
  } else if (!local && is_uri(path)) {
    return "/" + place;
  }
  return std::filesystem::path(place).lexically_normal();
}

std::string format_uuid(ByteView bytes) {
  std::string text = to_hex(bytes);
  for (const std::size_t at : {8, 13, 18, 23}) text.insert(at, "-");
  return text;
}

FolderPtr DeltaFolder::at(const std::string& uri) {
  const std::string address = address_of_table(uri);
  std::shared_ptr<Storage> storage = Storage::of(address, {}, DiskCache::off);
  auto folder = std::make_shared<DeltaFolder>(storage->object_store(address, tmp_prefix), Environment::system());
  folder->storage_ = std::move(storage);
  return folder;
}

void DeltaFolder::use_storage_options(const StorageOptions& options) {
  if (storage_) storage_->use_options(options);
}

std::string DeltaFolder::key_of(const std::string& path) const {
  std::string key = resolve_path(address(), path);
  if (key.starts_with('/') || key.starts_with("../")) {
    throw UnsupportedError(
        fmt::format("the Delta table at {} has a file outside its folder, {}", address(), without_credentials(path)),
        "if it is a shallow clone, read a deep clone or the original");
  }
  return key;
}

std::shared_ptr<ObjectReader> DeltaFolder::open(const std::string& key) const {
  if (std::shared_ptr<ObjectReader> object = store_->open(key)) return object;
  throw CorruptDataError(fmt::format("{} is missing, but its Delta table's log names it", store_->address(key)),
                         "if the table was vacuumed or replaced just now, try again; else restore that file");
}

std::unique_ptr<duckdb::Connection> DeltaFolder::connect() {
  std::call_once(started_, [&] {
    duckdb_ = start_bare_duckdb(/*may_spill=*/false);
    const auto result = duckdb::Connection(*duckdb_).Query("SET GLOBAL TimeZone = 'UTC'");
    if (result->HasError()) result->ThrowError();
  });
  auto connection = std::make_unique<duckdb::Connection>(*duckdb_);
  connection->BeginTransaction();
  return connection;
}

}  // namespace lakelet::delta
