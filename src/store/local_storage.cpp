// The local file system as a Storage.
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <csignal>

#include "lakelet/error.h"
#include "store/local_store.h"
#include "store/storage.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

fs::path prepare_beside(const fs::path& target) {
  if (access(target.parent_path().c_str(), F_OK) != 0) make_folder(target.parent_path());
  return target.parent_path() / ("." + target.filename().string() + ".new");
}

bool is_at(const File& file, const fs::path& path) {
  struct stat pinned{};
  struct stat named{};
  return fstat(file.descriptor(), &pinned) == 0 && stat(path.c_str(), &named) == 0 && pinned.st_dev == named.st_dev &&
         pinned.st_ino == named.st_ino;
}

/// Writes the new bytes to a hidden file beside the target, which is also the lock. So the system releases the lock of
/// a writer that is killed, and the next one takes its file over.
class LocalReplacement final : public FileReplacement {
 public:
  explicit LocalReplacement(fs::path target)
      : target_(std::move(target)), path_(prepare_beside(target_)), file_(File::open_or_create(path_)) {
    const bool is_locked = flock(file_.descriptor(), LOCK_EX | LOCK_NB) == 0;
    if (!is_locked && errno != EWOULDBLOCK) throw_file_error("lock", path_);
    // Between our open and our lock, the last holder may have renamed or removed it.
    if (!is_locked || !is_at(file_, path_)) {
      throw ConcurrentWriteError(fmt::format("another writer is replacing {}", target_.string()),
                                 "refresh again, which skips what it wrote");
    }
  }

  ~LocalReplacement() override {
    // Once our file has been renamed, that name may be the next writer's.
    if (is_at(file_, path_)) unlink(path_.c_str());
  }

  std::shared_ptr<const ObjectReader> current() const override { return File::open_reader(target_); }
  std::string path() const override { return path_; }

  PutOutcome commit() override {
    struct stat old{};
    if (stat(target_.c_str(), &old) == 0 && fchmod(file_.descriptor(), (old.st_mode & 0777) | S_IRUSR | S_IWUSR) != 0) {
      throw_file_error("set the permissions of", path_);
    }
    file_.sync();
    if (rename(path_.c_str(), target_.c_str()) != 0) {
      const int cause = errno;
      // A network file system repeats a rename whose reply was lost, and reports the failure of the second.
      const bool is_renamed = is_at(file_, target_);
      errno = cause;
      if (!is_renamed) throw_file_error("replace", target_);
    }
    sync_folder_of(target_);
    return PutOutcome::created;
  }

 private:
  fs::path target_;
  fs::path path_;
  File file_;
};

class LocalStorage final : public Storage {
 public:
  std::shared_ptr<ObjectStore> object_store(const std::string& address,
                                            const std::optional<std::string>& tmp_prefix) const override {
    return std::make_shared<LocalStore>(address, Environment::system(), tmp_prefix);
  }

  fs::path path_of(const std::string& address) const override { return address; }
  std::string address_of(const fs::path& path) const override { return path; }
  std::string identity_of(const std::string& address) override { return find(address).value_or(TreeEntry()).identity; }

  std::optional<TreeEntry> find(const fs::path& path) override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      if (errno != ENOENT && errno != ENOTDIR) throw_file_error("read", path);
      return lstat(path.c_str(), &status) == 0 ? std::optional(TreeEntry{Kind::broken_link}) : std::nullopt;
    }
    if (S_ISDIR(status.st_mode)) return TreeEntry{Kind::folder, {}, fmt::format("{}:{}", status.st_dev, status.st_ino)};
    return TreeEntry{S_ISREG(status.st_mode) ? Kind::file : Kind::other, stamp_of(status)};
  }

  std::vector<std::string> names_in(const fs::path& folder) override {
    std::vector<std::string> names;
    std::error_code problem;
    for (fs::directory_iterator at(folder, problem); !problem && at != fs::directory_iterator();
         at.increment(problem)) {
      names.push_back(at->path().filename());
    }
    if (!problem) return names;
    errno = problem.value();
    throw_file_error("list", folder);
  }

  std::unique_ptr<ObjectReader> open(const std::string& path) const override { return File::open_reader(path); }
  bool reads_listed_version() const override { return false; }

  std::optional<FileStamp> stamp_now(const std::string& path) const override {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? std::optional(stamp_of(status)) : std::nullopt;
  }

  // The kernel refuses a read lease on a file that is open for writing. The lease ends with the descriptor, and a
  // writer that comes meanwhile sends a signal that does nothing.
  bool is_being_written(const std::string& path) const override {
    const std::optional<File> file = File::open(path);
    if (!file || fcntl(file->descriptor(), F_SETSIG, SIGURG) != 0) return false;
    if (fcntl(file->descriptor(), F_SETLEASE, F_RDLCK) == 0 || errno != EAGAIN) return false;
    // LibreOffice keeps a saved file open. NFS and SMB refuse leases for reasons of their own.
    struct statfs system{};
    const fs::path lock = fs::path(path).replace_filename(".~lock." + fs::path(path).filename().string() + "#");
    const std::array<long, 3> remote{NFS_SUPER_MAGIC, 0xFF534D42, 0xFE534D42};
    return !stamp_now(lock) && fstatfs(file->descriptor(), &system) == 0 &&
           std::ranges::count(remote, system.f_type) == 0;
  }

  FileIdentity identity(const std::string& path) const override {
    struct statx status{};
    if (statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME, &status) != 0) return {};
    const std::int64_t created_nanos = (status.stx_btime.tv_sec * 1'000'000'000) + status.stx_btime.tv_nsec;
    return {status.stx_ino, (status.stx_mask & STATX_BTIME) != 0 ? created_nanos : 0};
  }

  // Links are resolved, since a rename would replace the link itself.
  std::optional<std::string> path_to_replace(const std::string& address) const override {
    std::error_code failure;
    const fs::path path = fs::weakly_canonical(fs::absolute(address, failure), failure);
    if (failure) throw StorageError(fmt::format("cannot reach {}: {}", address, failure.message()), "check the path");
    return path.has_filename() && !fs::is_directory(path, failure) ? std::optional(path.string()) : std::nullopt;
  }

  std::unique_ptr<FileReplacement> replace(const std::string& path) const override {
    return std::make_unique<LocalReplacement>(path);
  }

 private:
  using Kind = TreeEntry::Kind;

  static FileStamp stamp_of(const struct stat& status) {
    const auto nanos_of = [](const timespec& time) { return (time.tv_sec * 1'000'000'000) + time.tv_nsec; };
    return {static_cast<std::uint64_t>(status.st_size), nanos_of(status.st_mtim), nanos_of(status.st_ctim)};
  }
};

}  // namespace

std::shared_ptr<Storage> make_local_storage() { return std::make_shared<LocalStorage>(); }

}  // namespace lakelet
