#include "store/s3/reader.h"

#include <fmt/format.h>

#include "base/errors.h"

namespace lakelet {

S3ReadContext::S3ReadContext(const std::string& bucket_name, const StorageOptions& options, DiskCache cache)
    : bucket(std::make_shared<S3Bucket>(bucket_name, options, Environment::system())) {
  if (cache == DiskCache::off) return;
  const S3Settings settings = S3Settings::read(options);
  endpoint = settings.endpoint_url;
  if (settings.cache_bytes == 0 || settings.cache_folder.empty()) return;
  disk.emplace(settings.cache_folder, settings.cache_bytes, bucket->environment());
}

S3Reader::S3Reader(std::shared_ptr<S3ReadContext> context, std::string key, ObjectVersion version, bool uses_disk,
                   Bytes start)
    : context_(std::move(context)),
      key_(std::move(key)),
      cache_name_(context_->cache_name(key_)),
      version_(std::move(version)),
      disk_(uses_disk && context_->disk && !version_.etag.empty() ? &*context_->disk : nullptr),
      start_(std::move(start)),
      id_(context_->bucket->environment().random()) {}

std::unique_ptr<S3Reader> S3Reader::open(const std::shared_ptr<S3ReadContext>& context, const std::string& key) {
  // Most records fit, so the request that finds one also brings it.
  constexpr std::uint64_t start_bytes = 128 << 10;
  std::optional<S3Reply> reply = context->bucket->get(key, 0, start_bytes, "");
  return reply ? std::make_unique<S3Reader>(context, key, reply->version, false, std::move(reply->body)) : nullptr;
}

bool S3Reader::holds(std::uint64_t chunk) const {
  return context_->memory.find<Bytes>(id_, chunk) || (disk_ != nullptr && disk_->holds({cache_name_, version_, chunk}));
}

bool S3Reader::copy_held(std::uint64_t chunk, std::size_t offset, std::size_t size_bytes, char* out) const {
  if (disk_ != nullptr && disk_->read({cache_name_, version_, chunk}, offset, size_bytes, out)) return true;
  const std::shared_ptr<const Bytes> bytes = context_->memory.find<Bytes>(id_, chunk);
  if (bytes) bytes->copy(out, size_bytes, offset);
  return bytes != nullptr;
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
  std::optional<S3Reply> reply = context_->bucket->get(key_, first * chunk_bytes, count * chunk_bytes, version_.etag);
  if (!reply || reply->version != version_) {
    throw_damaged(context_->bucket->address(key_), "it is missing, or was replaced while it was being read");
  }
  for (std::uint64_t i = 0; i < count; ++i) {
    const ByteView bytes = ByteView(reply->body).substr(i * chunk_bytes, chunk_bytes);
    if (disk_ != nullptr && disk_->keep({cache_name_, version_, first + i}, bytes)) continue;
    context_->memory.insert(id_, first + i, std::make_shared<const Bytes>(bytes), bytes.size());
  }
  return std::move(reply->body);
}

void S3Reader::drop_cached() const {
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
    if (offset < start_.size()) {
      count = start_.copy(out, count, offset);
    } else if (!copy_held(chunk, within, count, out)) {
      count = fetch(chunk, (end - 1) / chunk_bytes).copy(out, end - offset, within);
    }
    offset += count;
    out += count;
  }
}

}  // namespace lakelet
