// Reads one version of an object on S3. Waiting for a request costs far more than its bytes, so a read that misses the
// cache fetches a whole chunk, and more of them at once while they are read in order. Ranges that are announced
// beforehand share their wait, and so are fetched as narrowly as they are read: see range_fetching.h.
#pragma once

#include "base/cache.h"
#include "base/concurrency/weighted_semaphore.h"
#include "store/s3/bucket.h"
#include "store/s3/chunk_cache.h"
#include "store/side_by_side.h"
#include "store/storage.h"

namespace lakelet {

struct ObjectSpan {
  std::uint64_t first = 0;
  std::uint64_t end = 0;

  auto operator<=>(const ObjectSpan&) const = default;
};

/// The whole pages of the cache that cover a range, as far as the object reaches.
ObjectSpan pages_around(ObjectSpan range, std::uint64_t object_bytes);

/// What the readers of one bucket share.
struct S3ReadContext {
  static constexpr std::size_t memory_bytes = 32 << 20;

  /// Sends nothing yet. The options can turn the disk cache off too.
  S3ReadContext(const std::string& bucket_name, const StorageOptions& options, DiskCache cache);

  /// What the disk cache calls that object.
  std::string cache_name(const std::string& key) const { return endpoint + " " + bucket->address(key); }

  std::shared_ptr<S3Bucket> bucket;
  std::string endpoint;
  std::optional<ChunkCache> disk;
  /// Holds what did not go to the disk cache. A chunk is under the id of the reader that fetched it. A page is under
  /// its object's name and version, since one reader fetches it for another.
  Cache memory{memory_bytes};
  /// How often cached bytes have proved wrong. It is part of each key in `memory`, so raising it drops all that is
  /// there.
  std::atomic<std::uint64_t> drops = 0;
  /// Bounds the threads, connections and bytes of all the announced ranges that are being fetched.
  WeightedSemaphore fetching{2 * most_requests_at_once};
};

/// Reading after the object was deleted or replaced throws CorruptDataError, unless a cached copy answers.
class S3Reader final : public ObjectReader {
 public:
  /// `start` is the first bytes, if they have been fetched already.
  S3Reader(std::shared_ptr<S3ReadContext> context, std::string key, ObjectVersion version, bool uses_cache,
           Bytes start = {});

  /// Opens the object's current version, bypassing the disk cache. Null if there is no such object.
  static std::unique_ptr<S3Reader> open(const std::shared_ptr<S3ReadContext>& context, const std::string& key);

  const ObjectVersion& version() const { return version_; }
  ByteView start() const { return start_; }
  std::uint64_t size_bytes() const override { return version_.size_bytes; }
  void read(std::uint64_t offset, std::size_t size_bytes, char* out) const override;
  void drop_cached() const override;

  /// These two take whole pages of one chunk, and need a reader that uses the cache.
  bool holds_pages(ObjectSpan pages) const;
  /// Brings the pages into the cache if it can. Threads that want the same ones at once send one request.
  void prefetch_pages(ObjectSpan pages) const;

 private:
  /// Downloads and caches the pages. None if the object is missing or was replaced.
  std::optional<Bytes> try_fetch_pages(ObjectSpan pages) const;
  bool copy_held(std::uint64_t chunk, std::size_t offset, std::size_t size_bytes, char* out) const;
  bool copy_from_pages(std::uint64_t offset, std::size_t size_bytes, char* out) const;
  bool holds(std::uint64_t chunk) const;
  /// What this reader's chunks are under in memory.
  std::uint64_t chunks_id() const { return id_ + context_->drops; }
  /// Whether a read that missed has only run a little past announced pages, and so is not worth a whole chunk.
  bool overruns_pages(std::uint64_t offset, std::size_t size_bytes) const;
  std::size_t read_overrun(std::uint64_t offset, std::size_t size_bytes, char* out) const;
  std::optional<Bytes> download(std::uint64_t offset, std::uint64_t size_bytes) const;
  [[noreturn]] void throw_gone() const;
  /// Downloads and returns chunks from `first` on. It aims to reach `last`, and may stop short or read ahead.
  Bytes fetch(std::uint64_t first, std::uint64_t last) const;

  std::shared_ptr<S3ReadContext> context_;
  std::string key_;
  std::string cache_name_;
  ObjectVersion version_;
  const ChunkCache* disk_;
  Bytes start_;
  mutable std::atomic<bool> has_dropped_start_ = false;
  std::uint64_t id_;
  /// What the object's pages are under in memory. Unset if the reader must not use the cache.
  std::optional<std::uint64_t> pages_id_;
  mutable std::mutex mutex_;
  /// How many chunks each fetch had, by the number of the chunk after them. A sequential read doubles that.
  mutable std::map<std::uint64_t, std::uint64_t> streaks_;
  /// How many reads have overrun the pages of each chunk.
  mutable std::map<std::uint64_t, unsigned> overruns_;
};

}  // namespace lakelet
