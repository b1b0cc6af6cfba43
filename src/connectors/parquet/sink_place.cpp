#include "connectors/parquet/sink_place.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "connectors/parquet/file_replacement.h"
#include "lakelet/error.h"
#include "store/file.h"
#include "store/s3/address.h"
#include "store/s3/reader.h"

namespace lakelet {
namespace {

class LocalPlace final : public SinkPlace {
 public:
  explicit LocalPlace(std::string path) : path_(std::move(path)) {}

  std::string address() const override { return path_; }
  std::shared_ptr<const ObjectReader> open() const override {
    std::optional<File> file = File::open(path_);
    return file ? std::make_shared<File>(std::move(*file)) : nullptr;
  }
  std::unique_ptr<Replacement> replace() override { return std::make_unique<Renaming>(*this); }

 private:
  class Renaming final : public Replacement {
   public:
    explicit Renaming(const LocalPlace& place) : file_(place.path_), current_(place.open()) {}

    std::shared_ptr<const ObjectReader> current() const override { return current_; }
    std::string path() const override { return file_.path(); }
    PutOutcome commit() override {
      file_.commit();
      return PutOutcome::created;
    }

   private:
    FileReplacement file_;
    std::shared_ptr<const ObjectReader> current_;
  };

  std::string path_;
};

class S3Place final : public SinkPlace {
 public:
  explicit S3Place(S3Address place) : place_(std::move(place)), reading_(S3Reading::of(place_.bucket, {}, false)) {}

  std::string address() const override { return place_.to_string(); }
  void use_storage_options(const StorageOptions& options) override { reading_->bucket->use_options(options); }
  std::shared_ptr<const ObjectReader> open() const override { return S3Reader::open(reading_, place_.key); }
  std::unique_ptr<Replacement> replace() override { return std::make_unique<Putting>(*this); }

 private:
  /// In one request, since few stores honour a condition on an upload in parts.
  class Putting final : public Replacement {
   public:
    explicit Putting(const S3Place& place)
        : bucket_(*place.reading_->bucket), key_(place.place_.key), current_(S3Reader::open(place.reading_, key_)) {}

    std::shared_ptr<const ObjectReader> current() const override { return current_; }
    std::string path() const override { return fmt::format("/proc/self/fd/{}", tmp_file_.descriptor()); }

    PutOutcome commit() override {
      const std::uint64_t size_bytes = tmp_file_.size_bytes();
      if (size_bytes > S3Bucket::most_put_bytes) {
        throw LimitError(
            fmt::format("{} would be over 5 GiB, the most for a Parquet sink on S3", bucket_.address(key_)),
            "use a Delta sink");
      }
      void* mapped = mmap(nullptr, size_bytes, PROT_READ, MAP_SHARED, tmp_file_.descriptor(), 0);
      if (mapped == MAP_FAILED) throw_file_error("read the draft of", bucket_.address(key_));
      const std::shared_ptr<void> mapping(mapped, [size_bytes](void* start) { munmap(start, size_bytes); });
      bucket_.require_conditions(key_.substr(0, key_.rfind('/') + 1) + ".draft-", true);
      return bucket_.put_if(key_, {static_cast<const char*>(mapped), size_bytes}, current_etag()).outcome;
    }

   private:
    /// Reading an empty object does not tell its ETag.
    std::string current_etag() const {
      if (!current_ || current_->size_bytes() != 0) return current_ ? current_->version().etag : "";
      const std::optional<ObjectVersion> now = bucket_.head(key_);
      return now && now->size_bytes == 0 ? now->etag : "";
    }

    S3Bucket& bucket_;
    std::string key_;
    std::shared_ptr<const S3Reader> current_;
    File tmp_file_ = File::create_temporary();
  };

  S3Address place_;
  std::shared_ptr<S3Reading> reading_;
};

[[noreturn]] void refuse_folder(const std::string& path) {
  throw InvalidInputError(fmt::format("a Parquet sink is one file, and {:?} is a folder", path),
                          "give a file's path, such as out/revenue.parquet");
}

}  // namespace

std::shared_ptr<SinkPlace> SinkPlace::at(const std::string& path) {
  if (is_uri(path)) {
    const S3Address place = S3Address::parse(path);
    if (place.key.empty() || path.ends_with('/')) refuse_folder(path);
    return std::make_shared<S3Place>(place);
  }
  // Through any link, since a rename would replace the link itself.
  std::error_code failure;
  const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path, failure), failure);
  if (failure) throw StorageError(fmt::format("cannot reach {}: {}", path, failure.message()), "check the path");
  if (!resolved.has_filename() || std::filesystem::is_directory(resolved, failure)) refuse_folder(path);
  return std::make_shared<LocalPlace>(resolved);
}

}  // namespace lakelet
