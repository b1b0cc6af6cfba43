// The kinds of place that can hold a lake, a source's files or a sink: the local file system, and a bucket on S3.
// To add a kind, implement `Storage` and the `ObjectStore` that it gives out, and choose it in `Storage::of`.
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
  /// Identifies a folder, by whichever path it is reached. Empty for a file.
  std::string identity{};
};

/// What stays the same when a file is renamed. Each part is 0 if the file system does not tell it.
struct FileIdentity {
  /// The file system gives this number to another file once this one is deleted.
  std::uint64_t inode = 0;
  std::int64_t created_nanos = 0;
};

/// One attempt to replace a whole file. If it is destroyed before `commit`, nothing changes.
class FileReplacement {
 public:
  virtual ~FileReplacement() = default;

  /// The file that is being replaced. Null if there is none.
  virtual std::shared_ptr<const ObjectReader> current() const = 0;
  /// The local file to write the new bytes to.
  virtual std::string path() const = 0;
  /// Swaps the new bytes in atomically, and durably if it returns `created`. Returns `exists` if another writer won.
  virtual PutOutcome commit() = 0;
};

/// Whether what is read from a remote place is also kept on the local disk.
enum class DiskCache : std::uint8_t { on, off };

/// An *address* is what a user writes: a local path or a URI. A *path* names a file within one storage, and is
/// absolute: that of s3://bucket/key is /bucket/key. `find` and `names_in` may remember their answers, so they are for
/// one thread, and each listing takes a new Storage.
class Storage {
 public:
  /// The storage that holds `address`. Nothing is touched yet, and errors leave out what could be a credential.
  static std::shared_ptr<Storage> of(const std::string& address, const StorageOptions& options,
                                     DiskCache cache = DiskCache::on);
  virtual ~Storage() = default;

  /// Changes the options, also for the object stores that this has given out. The disk cache keeps its first ones.
  virtual void use_options(const StorageOptions& /*options*/) {}
  /// The objects in the folder at `address`. A folder that other tools manage too, such as a Delta table's, has a
  /// `tmp_prefix` for the keys of temporary objects; a lake has none, and keeps those in `tmp_folder`.
  virtual std::shared_ptr<ObjectStore> object_store(const std::string& address,
                                                    const std::optional<std::string>& tmp_prefix) const = 0;

  virtual std::filesystem::path path_of(const std::string& address) const = 0;
  virtual std::string address_of(const std::filesystem::path& path) const = 0;
  /// The `TreeEntry::identity` of the folder at `address`. Empty if that is not in this storage.
  virtual std::string identity_of(const std::string& address) = 0;

  /// What is at `path`, following links. None if there is nothing.
  virtual std::optional<TreeEntry> find(const std::filesystem::path& path) = 0;
  virtual std::vector<std::string> names_in(const std::filesystem::path& folder) = 0;

  /// Opens a file, or returns null if it is known not to exist.
  virtual std::unique_ptr<ObjectReader> open(const std::string& path) const = 0;
  /// Whether reading a file that `find` found gives the bytes that it had then, or else fails.
  virtual bool reads_listed_version() const = 0;
  /// Asks for a file's stamp anew. None if the file is gone.
  virtual std::optional<FileStamp> stamp_now(const std::string& path) const = 0;
  /// Whether a program is known to have the file open for writing.
  virtual bool is_being_written(const std::string& /*path*/) const { return false; }
  virtual FileIdentity identity(const std::string& /*path*/) const { return {}; }

  /// The path to replace in order to write the file at `address`, which need not exist. None if that names a folder.
  virtual std::optional<std::string> path_to_replace(const std::string& address) const = 0;
  /// Starts to replace a file, making its folder if need be. Throws ConcurrentWriteError if it is locked.
  virtual std::unique_ptr<FileReplacement> replace(const std::string& path) const = 0;
};

/// The implementations between which `Storage::of` chooses.
std::shared_ptr<Storage> make_local_storage();
std::shared_ptr<Storage> make_s3_storage(const std::string& address, const StorageOptions& options, DiskCache cache);

/// Throws InvalidInputError for an option that no kind of storage knows, or for a bad value.
void check_storage_options(const StorageOptions& options);
/// Throws InvalidInputError, with `hint`, for a text that no file system takes as a path.
void check_path(const std::string& path, const char* hint);

}  // namespace lakelet
