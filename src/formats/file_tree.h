// Where a source's files are: the local file system, or a bucket.
#pragma once

#include <filesystem>

#include "store/object_store.h"

namespace lakelet {

/// What can be learned of a file without opening it.
struct FileStamp {
  std::uint64_t size_bytes = 0;
  std::int64_t modified_nanos = 0;
  /// The inode's change time, which no program can set back. On S3, a hash of the ETag.
  std::int64_t changed_nanos = 0;

  bool operator==(const FileStamp&) const = default;
};

struct TreeEntry {
  enum class Kind : std::uint8_t { file, folder, broken_link, other };

  Kind kind = Kind::file;
  FileStamp stamp{};
  /// Of a folder: the same by whichever path it is reached.
  std::string identity{};
};

/// What a rename does not change. Each part is 0 if the file system does not say.
struct FileIdentity {
  /// It is given to another file once this one is deleted.
  std::uint64_t inode = 0;
  std::int64_t created_nanos = 0;
};

/// Its paths are absolute. In a bucket, they start with its name.
class FileTree {
 public:
  /// The one that holds `address`: a path, or a URI.
  static std::shared_ptr<FileTree> of(const std::string& address, const StorageOptions& options);
  virtual ~FileTree() = default;

  virtual std::filesystem::path path_of(const std::string& address) const = 0;
  virtual std::string address_of(const std::filesystem::path& path) const = 0;
  /// Of the folder at that address, wherever it is. Empty if it is not in this tree.
  virtual std::string identity_of(const std::string& address) = 0;

  /// It follows links.
  virtual std::optional<TreeEntry> find(const std::filesystem::path& path) = 0;
  virtual std::vector<std::string> names_in(const std::filesystem::path& folder) = 0;

  /// A file that `find` found. Null if it is known to be gone.
  virtual std::unique_ptr<ObjectReader> open(const std::string& path) const = 0;
  /// Asks again. None if the file is gone.
  virtual std::optional<FileStamp> stamp_now(const std::string& path) const = 0;
  /// Whether it is known that a program has yet to close it after writing.
  virtual bool is_being_written(const std::string& /*path*/) const { return false; }
  virtual FileIdentity identity(const std::string& /*path*/) const { return {}; }
  /// Whether a read gives the bytes that the file had when it was found, or fails.
  virtual bool pins_files() const = 0;
};

}  // namespace lakelet
