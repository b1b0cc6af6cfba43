// An open local file, with failures turned into StorageErrors that name it.
#pragma once

#include <optional>
#include <string>

#include "store/object_store.h"

namespace lakelet {

class File final : public ObjectReader {
 public:
  /// Opens a file for reading. None if it, or a folder on the way to it, does not exist.
  static std::optional<File> open(const std::string& path);
  /// Like `open`, but returns null if the file does not exist.
  static std::unique_ptr<ObjectReader> open_reader(const std::string& path);
  /// Creates a file that must not exist yet. None if its folder does not exist.
  static std::optional<File> create(const std::string& path);
  /// Opens a file for writing. Its folder must exist, and the file must not be a link.
  static File open_or_create(const std::string& path);
  /// Creates a file with no name, so that the system reclaims it even if the process is killed.
  static File create_temporary();

  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File() override;

  std::uint64_t size_bytes() const override;
  void read(std::uint64_t offset, std::size_t size_bytes, char* out) const override;
  void append(ByteView bytes);
  /// Has the system start writing the contents to disk, so that `sync` waits less. It promises nothing.
  void start_sync();
  /// Makes the contents durable. This works on a folder too.
  void sync();
  int descriptor() const { return descriptor_; }

 private:
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  static std::optional<File> open(const std::string& path, int flags, const char* action);

  int descriptor_;
  std::string path_;
};

/// Throws a StorageError that describes `errno`. `action` completes "cannot ... <path>".
[[noreturn]] void throw_file_error(const char* action, const std::string& path);

/// The folder that holds an absolute path.
std::string folder_of(const std::string& path);
/// Makes the name `path` durable, by syncing its folder.
void sync_folder_of(const std::string& path);
/// Durably creates a folder and any that are missing above it. The folder may exist already.
void make_folder(const std::string& path);

}  // namespace lakelet
