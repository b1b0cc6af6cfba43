#include "store/local_replacement.h"

#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lakelet/error.h"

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

}  // namespace

LocalReplacement::LocalReplacement(fs::path target)
    : target_(std::move(target)), path_(prepare_beside(target_)), file_(File::open_or_create(path_)) {
  const bool is_locked = flock(file_.descriptor(), LOCK_EX | LOCK_NB) == 0;
  if (!is_locked && errno != EWOULDBLOCK) throw_file_error("lock", path_);
  // Between our open and our lock, the last holder may have renamed or removed it.
  if (!is_locked || !is_at(file_, path_)) {
    throw ConcurrentWriteError(fmt::format("another writer is replacing {}", target_.string()),
                               "refresh again, which skips what it wrote");
  }
}

LocalReplacement::~LocalReplacement() {
  // Once our file has been renamed, that name may be the next writer's.
  if (is_at(file_, path_)) unlink(path_.c_str());
}

PutOutcome LocalReplacement::commit() {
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

}  // namespace lakelet
