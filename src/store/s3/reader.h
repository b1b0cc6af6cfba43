// Reads one version of an object on S3. A request costs far more than its bytes, so it fetches whole chunks, and more
// of them at once while they are read in order.
#pragma once

#include "base/cache.h"
#include "store/s3/bucket.h"
#include "store/s3/chunk_cache.h"
#include "store/storage.h"

namespace lakelet {

/// What the readers of one bucket share.
struct S3ReadContext {
  /// Sends nothing yet. The options can turn the disk cache off too.
  S3ReadContext(const std::string& bucket_name, const StorageOptions& options, DiskCache cache);

  /// What the disk cache calls that object.
  std::string cache_name(const std::string& key) const { return endpoint + " " + bucket->address(key); }

  std::shared_ptr<S3Bucket> bucket;
  std::string endpoint;
  std::optional<ChunkCache> disk;
  /// Holds the chunks that did not go to the disk cache, each under the id of the reader that fetched it.
  Cache memory{32 << 20};
};

/// Reading after the object was deleted or replaced throws CorruptDataError, unless a cached copy answers.
class S3Reader final : public ObjectReader {
 public:
  /// `start` is the first bytes, if they have been fetched already.
  S3Reader(std::shared_ptr<S3ReadContext> context, std::string key, ObjectVersion version, bool uses_disk,
           Bytes start = {});

  /// Opens the object's current version, bypassing the disk cache. Null if there is no such object.
  static std::unique_ptr<S3Reader> open(const std::shared_ptr<S3ReadContext>& context, const std::string& key);

  const ObjectVersion& version() const { return version_; }
  ByteView start() const { return start_; }
  std::uint64_t size_bytes() const override { return version_.size_bytes; }
  void read(std::uint64_t offset, std::size_t size_bytes, char* out) const override;
  void drop_cached() const override;

 private:
  bool copy_held(std::uint64_t chunk, std::size_t offset, std::size_t size_bytes, char* out) const;
  bool holds(std::uint64_t chunk) const;
  /// Downloads and returns chunks from `first` on. It aims to reach `last`, and may stop short or read ahead.
  Bytes fetch(std::uint64_t first, std::uint64_t last) const;

  std::shared_ptr<S3ReadContext> context_;
  std::string key_;
  std::string cache_name_;
  ObjectVersion version_;
  const ChunkCache* disk_;
  Bytes start_;
  std::uint64_t id_;
  mutable std::mutex mutex_;
  /// How many chunks each fetch had, by the number of the chunk after them. A sequential read doubles that.
  mutable std::map<std::uint64_t, std::uint64_t> streaks_;
};

}  // namespace lakelet
