#include "formats/file_tree.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <csignal>
#include <set>

#include "base/checksum.h"
#include "lakelet/error.h"
#include "store/file.h"
#include "store/s3/address.h"
#include "store/s3/reader.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;
using Kind = TreeEntry::Kind;

class LocalTree final : public FileTree {
 public:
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

  std::unique_ptr<ObjectReader> open(const std::string& path) const override {
    std::optional<File> file = File::open(path);
    return file ? std::make_unique<File>(std::move(*file)) : nullptr;
  }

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

  bool pins_files() const override { return false; }

 private:
  static FileStamp stamp_of(const struct stat& status) {
    const auto nanos_of = [](const timespec& time) { return (time.tv_sec * 1'000'000'000) + time.tv_nsec; };
    return {static_cast<std::uint64_t>(status.st_size), nanos_of(status.st_mtim), nanos_of(status.st_ctim)};
  }
};

/// A folder is a prefix that some key has. Each is listed once, which also tells all that is in it.
class S3Tree final : public FileTree {
 public:
  S3Tree(const std::string& bucket, const StorageOptions& options)
      : reading_(S3Reading::of(bucket, options, true)), bucket_(*reading_->bucket), root_("/" + bucket) {}

  fs::path path_of(const std::string& address) const override {
    if (address.find("//", std::string_view("s3://").size()) != std::string::npos) refuse_empty_name(address);
    return S3Address::parse(address).to_string().substr(scheme.size());
  }
  std::string address_of(const fs::path& path) const override { return std::string(scheme) + path.string(); }
  std::string identity_of(const std::string& address) override { return is_s3(address) ? address : ""; }

  std::optional<TreeEntry> find(const fs::path& path) override {
    if (!files_.contains(path) && !folders_.contains(path)) {
      if (path == root_ || !names_in(path).empty()) {
        folders_.insert(path);
      } else if (!folders_.contains(path)) {
        if (const auto version = bucket_.head(key_of(path))) files_.emplace(path, *version);
      }
    }
    if (folders_.contains(path)) return TreeEntry{Kind::folder, {}, address_of(path)};
    const auto file = files_.find(path);
    return file != files_.end() ? std::optional(TreeEntry{Kind::file, stamp_of(file->second)}) : std::nullopt;
  }

  std::vector<std::string> names_in(const fs::path& folder) override {
    if (const auto known = names_.find(folder); known != names_.end()) return known->second;
    const std::string prefix = folder == root_ ? "" : key_of(folder) + "/";
    std::set<std::string> names;
    bucket_.list({S3Action::list, prefix}, [&](S3Reply& page) {
      for (const S3Object& object : page.objects) {
        const std::string name = object.key.substr(prefix.size());
        // An object with the folder's own key is how a console marks it.
        if (name.empty()) {
          folders_.insert(folder);
          continue;
        }
        names.insert(name);
        files_.insert_or_assign(folder / name, object.version);
      }
      for (const std::string& inner : page.folders) {
        const std::string name = inner.substr(prefix.size(), inner.size() - prefix.size() - 1);
        if (name.empty()) refuse_empty_name(bucket_.address(inner));
        names.insert(name);
        folders_.insert(folder / name);
      }
      return true;
    });
    for (const std::string& name : names) check_one_meaning(folder / name);
    return names_[folder] = {names.begin(), names.end()};
  }

  std::unique_ptr<ObjectReader> open(const std::string& path) const override {
    return std::make_unique<S3Reader>(reading_, key_of(path), files_.at(path), true);
  }

  std::optional<FileStamp> stamp_now(const std::string& path) const override {
    const std::optional<ObjectVersion> version = bucket_.head(key_of(path));
    return version ? std::optional(stamp_of(*version)) : std::nullopt;
  }

  bool pins_files() const override { return true; }

 private:
  /// Less its last slash, which starts a path.
  static constexpr std::string_view scheme = "s3:/";

  static FileStamp stamp_of(const ObjectVersion& version) {
    return {version.size_bytes, 0, std::bit_cast<std::int64_t>(checksum(version.etag))};
  }

  [[noreturn]] static void refuse_empty_name(const std::string& address) {
    throw InvalidInputError(fmt::format("{} has a doubled slash", address), "use keys and paths without one");
  }

  /// An empty object beside a folder of its name is only a marker.
  void check_one_meaning(const fs::path& path) const {
    const auto file = files_.find(path);
    if (file == files_.end() || file->second.size_bytes == 0 || !folders_.contains(path)) return;
    throw InvalidInputError(fmt::format("{} is both a file and a folder", address_of(path)), "rename one of them");
  }

  std::string key_of(const std::string& path) const { return path.substr(root_.size() + 1); }

  std::shared_ptr<S3Reading> reading_;
  S3Bucket& bucket_;
  std::string root_;
  std::map<std::string, ObjectVersion> files_;
  std::set<std::string> folders_;
  std::map<std::string, std::vector<std::string>> names_;
};

}  // namespace

std::shared_ptr<FileTree> FileTree::of(const std::string& address, const StorageOptions& options) {
  if (is_uri(address)) return std::make_shared<S3Tree>(S3Address::parse(address).bucket, options);
  return std::make_shared<LocalTree>();
}

}  // namespace lakelet
