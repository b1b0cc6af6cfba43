// Replaces a local file atomically and durably, one writer at a time.
#pragma once

#include <filesystem>
#include <string>

namespace lakelet {

/// A file that stays readable at `path()` after another has taken its name.
class PinnedFile {
 public:
  /// `flags` are those of open(2). It is false if the file, or its folder, does not exist.
  PinnedFile(const std::string& path, int flags);
  PinnedFile(const PinnedFile&) = delete;
  PinnedFile& operator=(const PinnedFile&) = delete;
  ~PinnedFile();

  explicit operator bool() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }
  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

/// The new bytes go to a hidden file beside the target, which is also the lock. So the system releases the lock of a
/// writer that is killed, and the next one takes its file over.
class FileReplacement {
 public:
  /// Creates the folder if need be. ConcurrentWriteError if another replacement of `target` is under way.
  explicit FileReplacement(std::filesystem::path target);
  FileReplacement(const FileReplacement&) = delete;
  FileReplacement& operator=(const FileReplacement&) = delete;
  ~FileReplacement();

  /// Where to write them.
  const std::filesystem::path& path() const { return path_; }
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  PinnedFile file_;
  bool is_renamed_ = false;
};

}  // namespace lakelet
