// One bucket on S3 as a Storage.
#include <fmt/format.h>
#include <sys/mman.h>

#include <set>

#include "base/checksum.h"
#include "lakelet/error.h"
#include "store/file.h"
#include "store/s3/s3_store.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

/// Sends the new file in one conditional request, since few stores honour a condition on an upload in parts.
class S3Replacement final : public FileReplacement {
 public:
  S3Replacement(std::shared_ptr<S3ReadContext> context, std::string key)
      : context_(std::move(context)), key_(std::move(key)), current_(S3Reader::open(context_, key_)) {}

  std::shared_ptr<const ObjectReader> current() const override { return current_; }
  std::string path() const override { return fmt::format("/proc/self/fd/{}", tmp_file_.descriptor()); }

  PutOutcome commit() override {
    const std::uint64_t size_bytes = tmp_file_.size_bytes();
    if (size_bytes > S3Bucket::most_put_bytes) {
      throw LimitError(fmt::format("{} would be over 5 GiB, the most for a Parquet sink on S3", bucket_.address(key_)),
                       "use a Delta sink");
    }
    void* mapped = mmap(nullptr, size_bytes, PROT_READ, MAP_SHARED, tmp_file_.descriptor(), 0);
    if (mapped == MAP_FAILED) throw_file_error("read the draft of", bucket_.address(key_));
    const std::shared_ptr<void> mapping(mapped, [size_bytes](void* start) { munmap(start, size_bytes); });
    bucket_.require_conditions(key_.substr(0, key_.rfind('/') + 1) + ".draft-", true);
    return bucket_.put_if(key_, {static_cast<const char*>(mapped), size_bytes}, current_etag()).outcome;
  }

 private:
  /// The ETag of `current`, or empty if there is no file. Reading an empty object does not tell its ETag.
  std::string current_etag() const {
    if (!current_ || current_->size_bytes() != 0) return current_ ? current_->version().etag : "";
    const std::optional<ObjectVersion> now = bucket_.head(key_);
    return now && now->size_bytes == 0 ? now->etag : "";
  }

  std::shared_ptr<S3ReadContext> context_;
  S3Bucket& bucket_ = *context_->bucket;
  std::string key_;
  std::shared_ptr<const S3Reader> current_;
  File tmp_file_ = File::create_temporary();
};

/// A folder is a prefix that some key has. Each folder is listed only once, which also gives its files' stamps.
class S3Storage final : public Storage {
 public:
  S3Storage(const std::string& bucket, const StorageOptions& options, DiskCache cache)
      : context_(std::make_shared<S3ReadContext>(bucket, options, cache)),
        bucket_(*context_->bucket),
        root_("/" + bucket) {}

  void use_options(const StorageOptions& options) override { bucket_.use_options(options); }
  std::shared_ptr<ObjectStore> object_store(const std::string& address,
                                            const std::optional<std::string>& tmp_prefix) const override {
    return std::make_shared<S3Store>(context_, S3Address::parse(address),
                                     tmp_prefix.value_or(std::string(tmp_folder) + "/"));
  }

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
    const auto found = files_.find(path);
    if (found == files_.end()) return S3Reader::open(context_, key_of(path));
    return std::make_unique<S3Reader>(context_, key_of(path), found->second, true);
  }
  bool reads_listed_version() const override { return true; }

  std::optional<FileStamp> stamp_now(const std::string& path) const override {
    const std::optional<ObjectVersion> version = bucket_.head(key_of(path));
    return version ? std::optional(stamp_of(*version)) : std::nullopt;
  }

  std::optional<std::string> path_to_replace(const std::string& address) const override {
    const std::string key = S3Address::parse(address).key;
    return key.empty() || address.ends_with('/') ? std::nullopt : std::optional(root_ + "/" + key);
  }

  std::unique_ptr<FileReplacement> replace(const std::string& path) const override {
    return std::make_unique<S3Replacement>(context_, key_of(path));
  }

 private:
  using Kind = TreeEntry::Kind;

  /// The scheme without its last slash, which is the first character of a path.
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

  std::shared_ptr<S3ReadContext> context_;
  S3Bucket& bucket_;
  std::string root_;
  std::map<std::string, ObjectVersion> files_;
  std::set<std::string> folders_;
  std::map<std::string, std::vector<std::string>> names_;
};

}  // namespace

std::shared_ptr<Storage> make_s3_storage(const std::string& address, const StorageOptions& options, DiskCache cache) {
  return std::make_shared<S3Storage>(S3Address::parse(address).bucket, options, cache);
}

}  // namespace lakelet
