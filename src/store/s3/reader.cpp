#include "store/s3/reader.h"

#include <fmt/format.h>

#include "base/checksum.h"
#include "base/concurrency/cancellable_lock.h"
#include "base/errors.h"

namespace lakelet {
namespace {

struct PageInMemory {
  Bytes bytes;
};

/// Its lock is held while the pages from some offset on are being fetched.
struct PagesOnTheirWay {
  mutable std::mutex mutex;
};

/// How far a fetch goes past a read that overran the announced pages.
constexpr std::uint64_t overrun_bytes = 32 << 10;

}  // namespace

ObjectSpan pages_around(ObjectSpan range, std::uint64_t object_bytes) {
  const std::uint64_t pages = (std::min(range.end, object_bytes) + cache_page_bytes - 1) / cache_page_bytes;
  return {range.first - range.first % cache_page_bytes, std::min(pages * cache_page_bytes, object_bytes)};
}

S3ReadContext::S3ReadContext(const std::string& bucket_name, const StorageOptions& options, DiskCache cache)
    : bucket(std::make_shared<S3Bucket>(bucket_name, options, Environment::system())) {
  if (cache == DiskCache::off) return;
  const S3Settings settings = S3Settings::read(options);
  endpoint = settings.endpoint_url;
  if (settings.cache_bytes == 0 || settings.cache_folder.empty()) return;
  disk.emplace(settings.cache_folder, settings.cache_bytes, bucket->environment());
}

S3Reader::S3Reader(std::shared_ptr<S3ReadContext> context, std::string key, ObjectVersion version, bool uses_cache,
                   Bytes start)
    : context_(std::move(context)),
      key_(std::move(key)),
      cache_name_(context_->cache_name(key_)),
      version_(std::move(version)),
      disk_(uses_cache && context_->disk && !version_.etag.empty() ? &*context_->disk : nullptr),
      start_(std::move(start)),
      id_(context_->bucket->environment().random()) {
  if (uses_cache && !version_.etag.empty())
    pages_id_ = checksum(fmt::format("{} {} {}", version_.size_bytes, version_.etag, cache_name_));
}

std::unique_ptr<S3Reader> S3Reader::open(const std::shared_ptr<S3ReadContext>& context, const std::string& key) {
  // Most records fit, so the request that finds one also brings it.
  constexpr std::uint64_t start_bytes = 128 << 10;
  std::optional<S3Reply> reply = context->bucket->get(key, 0, start_bytes, "");
  return reply ? std::make_unique<S3Reader>(context, key, reply->version, false, std::move(reply->body)) : nullptr;
}

bool S3Reader::holds(std::uint64_t chunk) const {
  return context_->memory.find<Bytes>(chunks_id(), chunk) ||
         (disk_ != nullptr && disk_->holds({cache_name_, version_, chunk}));
}

bool S3Reader::copy_held(std::uint64_t chunk, std::size_t offset, std::size_t size_bytes, char* out) const {
  if (disk_ != nullptr && disk_->read({cache_name_, version_, chunk}, offset, size_bytes, out)) return true;
  const std::shared_ptr<const Bytes> bytes = context_->memory.find<Bytes>(chunks_id(), chunk);
  if (bytes) bytes->copy(out, size_bytes, offset);
  return bytes != nullptr || copy_from_pages(chunk * chunk_bytes + offset, size_bytes, out);
}

bool S3Reader::copy_from_pages(std::uint64_t offset, std::size_t size_bytes, char* out) const {
  if (!pages_id_) return false;
  for (std::size_t done = 0; done < size_bytes;) {
    const std::uint64_t at = offset + done;
    const auto page = context_->memory.find<PageInMemory>(*pages_id_ + context_->drops, at / cache_page_bytes);
    if (!page) return false;
    done += page->bytes.copy(out + done, size_bytes - done, at % cache_page_bytes);
  }
  return true;
}

bool S3Reader::holds_pages(ObjectSpan pages) const {
  const std::uint64_t chunk = pages.first / chunk_bytes;
  // Nothing can be kept of an object that has no version, so there is nothing to fetch ahead.
  if (!pages_id_ || holds(chunk)) return true;
  ByteBuffer unused;
  const std::size_t size_bytes = pages.end - pages.first;
  return copy_held(chunk, pages.first % chunk_bytes, size_bytes, unused.room(size_bytes));
}

void S3Reader::prefetch_pages(ObjectSpan pages) const {
  if (!pages_id_) return;
  context_->memory.insert(*pages_id_, pages.first, std::make_shared<const PagesOnTheirWay>(), 0);
  const auto fetching = context_->memory.find<PagesOnTheirWay>(*pages_id_, pages.first);
  std::optional<CancellableLock> lock;
  if (fetching) lock.emplace(fetching->mutex);
  if (!holds_pages(pages)) try_fetch_pages(pages);
}

std::optional<Bytes> S3Reader::download(std::uint64_t offset, std::uint64_t size_bytes) const {
  std::optional<S3Reply> reply = context_->bucket->get(key_, offset, size_bytes, version_.etag);
  return reply && reply->version == version_ ? std::optional(std::move(reply->body)) : std::nullopt;
}

void S3Reader::throw_gone() const {
  throw_damaged(context_->bucket->address(key_), "it is missing, or was replaced while it was being read");
}

std::optional<Bytes> S3Reader::try_fetch_pages(ObjectSpan pages) const {
  std::optional<Bytes> bytes = download(pages.first, pages.end - pages.first);
  if (!bytes || !pages_id_) return bytes;
  const ChunkName chunk{cache_name_, version_, pages.first / chunk_bytes};
  const bool is_whole = bytes->size() == std::min(chunk_bytes, size_bytes() - chunk.number * chunk_bytes);
  if (disk_ != nullptr &&
      (is_whole ? disk_->keep(chunk, *bytes) : disk_->keep_pages(chunk, pages.first % chunk_bytes, *bytes))) {
    return bytes;
  }
  for (std::size_t done = 0; done < bytes->size(); done += cache_page_bytes) {
    context_->memory.insert(*pages_id_ + context_->drops, (pages.first + done) / cache_page_bytes,
                            std::make_shared<const PageInMemory>(PageInMemory{bytes->substr(done, cache_page_bytes)}),
                            cache_page_bytes);
  }
  return bytes;
}

bool S3Reader::overruns_pages(std::uint64_t offset, std::size_t size_bytes) const {
  // A reader that keeps running past them is a scan.
  constexpr unsigned most_overruns = 3;
  const std::uint64_t chunk = offset / chunk_bytes;
  const std::size_t within = offset % chunk_bytes;
  char unused = 0;
  const auto is_held = [&](std::size_t place) { return copy_held(chunk, place, 1, &unused); };
  if (size_bytes > overrun_bytes) return false;
  if (!is_held(within) && (within < cache_page_bytes || !is_held(within - cache_page_bytes))) return false;
  const std::scoped_lock lock(mutex_);
  return ++overruns_[chunk] <= most_overruns;
}

std::size_t S3Reader::read_overrun(std::uint64_t offset, std::size_t size_bytes, char* out) const {
  const std::uint64_t chunk_end = (offset / chunk_bytes + 1) * chunk_bytes;
  const ObjectSpan pages =
      pages_around({offset, std::min(offset + size_bytes + overrun_bytes, chunk_end)}, version_.size_bytes);
  const std::optional<Bytes> bytes = try_fetch_pages(pages);
  if (!bytes) throw_gone();
  return bytes->copy(out, size_bytes, offset - pages.first);
}

Bytes S3Reader::fetch(std::uint64_t first, std::uint64_t last) const {
  constexpr std::uint64_t most_chunks = 8;
  std::uint64_t wanted = last - first + 1;
  std::uint64_t count = 1;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto streak = streaks_.extract(first)) wanted = std::max(wanted, 2 * streak.mapped());
    while (count < std::min(wanted, most_chunks) && (first + count) * chunk_bytes < size_bytes() &&
           !holds(first + count)) {
      ++count;
    }
    streaks_[first + count] = count;
  }
  std::optional<Bytes> chunks = download(first * chunk_bytes, count * chunk_bytes);
  if (!chunks) throw_gone();
  for (std::uint64_t i = 0; i < count; ++i) {
    const ByteView bytes = ByteView(*chunks).substr(i * chunk_bytes, chunk_bytes);
    if (disk_ != nullptr && disk_->keep({cache_name_, version_, first + i}, bytes)) continue;
    context_->memory.insert(chunks_id(), first + i, std::make_shared<const Bytes>(bytes), bytes.size());
  }
  return std::move(*chunks);
}

void S3Reader::drop_cached() const {
  ++context_->drops;
  has_dropped_start_ = true;
  if (context_->disk) context_->disk->drop(cache_name_, version_);
}

void S3Reader::read(std::uint64_t offset, std::size_t size_bytes, char* out) const {
  if (offset > version_.size_bytes || size_bytes > version_.size_bytes - offset) {
    throw_damaged(context_->bucket->address(key_), fmt::format("it ends before byte {}", offset + size_bytes));
  }
  const std::uint64_t end = offset + size_bytes;
  while (offset < end) {
    const std::uint64_t chunk = offset / chunk_bytes;
    const std::size_t within = offset % chunk_bytes;
    std::size_t count = std::min(end - offset, chunk_bytes - within);
    if (offset < start_.size() && !has_dropped_start_) {
      count = start_.copy(out, count, offset);
    } else if (!copy_held(chunk, within, count, out)) {
      count = overruns_pages(offset, end - offset)
                  ? read_overrun(offset, count, out)
                  : fetch(chunk, (end - 1) / chunk_bytes).copy(out, end - offset, within);
    }
    offset += count;
    out += count;
  }
}

}  // namespace lakelet
