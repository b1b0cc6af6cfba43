#include "store/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/errors.h"
#include "store/temporary_folder.h"

namespace lakelet {

void throw_file_error(const char* action, const std::string& path) {
  const int code = errno;
  const char* hint = "check that the storage is sound and that the path leads to a folder";
  if (code == ENOSPC || code == EDQUOT) hint = "free some space and try again";
  if (code == EACCES || code == EPERM || code == EROFS) hint = "check the permissions of that folder";
  if (code == EMFILE) hint = "raise the limit on open files (ulimit -n)";
  throw StorageError(fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(code)), hint);
}

std::optional<File> File::open(const std::string& path, int flags, const char* action) {
  const int descriptor = TEMP_FAILURE_RETRY(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (descriptor >= 0) return File(descriptor, path);
  if (errno == ENOENT) return std::nullopt;
  throw_file_error(action, path);
}

std::optional<File> File::open(const std::string& path) { return open(path, O_RDONLY, "open"); }

std::unique_ptr<ObjectReader> File::open_reader(const std::string& path) {
  std::optional<File> file = open(path);
  return file ? std::make_unique<File>(std::move(*file)) : nullptr;
}

std::optional<File> File::create(const std::string& path) { return open(path, O_WRONLY | O_CREAT | O_EXCL, "create"); }

File File::open_or_create(const std::string& path) {
  std::optional<File> file = open(path, O_RDWR | O_CREAT | O_NOFOLLOW, "create");
  if (!file) throw_file_error("create", path);
  return std::move(*file);
}

File File::create_temporary() {
  std::string path = temporary_folder() / "lakelet-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    const std::string cause = std::generic_category().message(errno);
    throw StorageError(fmt::format("cannot create a temporary file in {}: {}", temporary_folder().string(), cause),
                       temporary_folder_hint);
  }
  unlink(path.c_str());
  return {descriptor, path};
}

File::File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::uint64_t File::size_bytes() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0) throw_file_error("read", path_);
  return static_cast<std::uint64_t>(status.st_size);
}

void File::read(std::uint64_t offset, std::size_t size_bytes, char* out) const {
  for (std::size_t done = 0; done < size_bytes;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_, out + done, size_bytes - done, static_cast<off_t>(offset + done)));
    if (count < 0) throw_file_error("read", path_);
    if (count == 0) throw_damaged(path_, fmt::format("it ends before byte {}", offset + size_bytes));
    done += static_cast<std::size_t>(count);
  }
}

void File::append(ByteView bytes) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
    if (count < 0) throw_file_error("write", path_);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

void File::start_sync() { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void File::sync() {
  if (TEMP_FAILURE_RETRY(fsync(descriptor_)) != 0) throw_file_error("sync", path_);
}

std::string folder_of(const std::string& path) { return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)); }

void sync_folder_of(const std::string& path) {
  std::optional<File> folder = File::open(folder_of(path));
  if (!folder) throw_file_error("sync", folder_of(path));
  folder->sync();
}

void make_folder(const std::string& path) {
  if (mkdir(path.c_str(), 0777) != 0 && errno == ENOENT) {
    make_folder(folder_of(path));
    mkdir(path.c_str(), 0777);
  }
  const int reason = errno;
  if (access(path.c_str(), F_OK) != 0) {
    errno = reason;
    throw_file_error("create the folder", path);
  }
  // This is needed even if the folder was there, since whoever made it may have died before syncing.
  sync_folder_of(path);
}

}  // namespace lakelet
