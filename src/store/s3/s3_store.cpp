#include "store/s3/s3_store.h"

#include "lakelet/error.h"
#include "store/s3/range_fetching.h"
#include "store/s3/upload.h"
#include "store/side_by_side.h"

namespace lakelet {

/// What has just been written is the likeliest to be read, so it goes to the cache too.
class S3Store::Writer final : public ObjectWriter {
 public:
  Writer(S3Store& store, const std::string& key)
      : store_(store),
        disk_(store.context_->disk),
        key_(key),
        cache_name_(store.context_->cache_name(key)),
        upload_(store.context_->bucket, key, store.bucket_.upload_part_bytes()) {}

  void append(ByteView bytes) override {
    upload_.append(bytes);
    while (disk_ && !bytes.empty()) {
      const ByteView piece = bytes.substr(0, chunk_bytes - chunk_.size());
      chunk_.append(piece);
      bytes.remove_prefix(piece.size());
      if (chunk_.size() == chunk_bytes) keep_chunk(*disk_);
    }
  }

  void finish() override {
    const ObjectVersion version = upload_.finish();
    if (!disk_) return;
    if (!chunk_.empty()) keep_chunk(*disk_);
    for (std::uint64_t chunk = 0; chunk < chunks_; ++chunk) disk_->rename({cache_name_, {}, chunk}, version);
    store_.learn(key_, version);
  }

 private:
  void keep_chunk(const ChunkCache& disk) {
    disk.keep({cache_name_, {}, chunks_++}, chunk_);
    chunk_.clear();
  }

  S3Store& store_;
  const std::optional<ChunkCache>& disk_;
  std::string key_;
  std::string cache_name_;
  S3Upload upload_;
  Bytes chunk_;
  std::uint64_t chunks_ = 0;
};

/// Garbage collection cuts dead state off a record, which gives the object a new ETag and leaves its other bytes as
/// they were. Whoever reads them checks them, so a read may follow the object to its new version.
class S3Store::CommittedReader final : public ObjectReader {
 public:
  CommittedReader(S3Store& store, std::string bucket_key, const ObjectVersion& version)
      : store_(store), key_(std::move(bucket_key)), reader_(reader_of(version)) {}

  std::uint64_t size_bytes() const override { return current()->size_bytes(); }
  void drop_cached() const override { current()->drop_cached(); }
  void read(std::uint64_t offset, std::size_t size_bytes, char* out) const override {
    const std::shared_ptr<const S3Reader> reader = current();
    try {
      return reader->read(offset, size_bytes, out);
    } catch (const CorruptDataError&) {
      const std::optional<ObjectVersion> version = store_.bucket_.head(key_);
      if (!version || *version == reader->version()) throw;
      store_.learn(key_, *version);
      const std::scoped_lock lock(mutex_);
      reader_ = reader_of(*version);
    }
    current()->read(offset, size_bytes, out);
  }

 private:
  std::shared_ptr<const S3Reader> reader_of(const ObjectVersion& version) const {
    return std::make_shared<const S3Reader>(store_.context_, key_, version, true);
  }
  std::shared_ptr<const S3Reader> current() const {
    const std::scoped_lock lock(mutex_);
    return reader_;
  }

  S3Store& store_;
  std::string key_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const S3Reader> reader_;
};

std::string S3Store::address(const std::string& key) const {
  return key.empty() ? root_.to_string() : bucket_.address(root_.key_of(key));
}

std::string S3Store::key_in_bucket(const std::string& key) const {
  check_key(root_.to_string(), key);
  return root_.key_of(key);
}

std::string S3Store::key_to_write(const std::string& key) {
  std::string bucket_key = key_in_bucket(key);
  bucket_.require_conditions(root_.key_of(tmp_prefix_), false);
  return bucket_key;
}

std::optional<ObjectVersion> S3Store::known_version(const std::string& bucket_key) {
  const std::scoped_lock lock(mutex_);
  const auto found = versions_.find(bucket_key);
  return found != versions_.end() ? std::optional(found->second) : std::nullopt;
}

bool S3Store::learn(const std::string& bucket_key, const ObjectVersion& version) {
  constexpr std::size_t most_versions = 100'000;
  const std::scoped_lock lock(mutex_);
  if (versions_.size() >= most_versions) versions_.clear();
  return std::exchange(versions_[bucket_key], version) != version;
}

void S3Store::keep_copy(const std::string& bucket_key, const ObjectVersion& version, ByteView bytes) {
  const std::optional<ChunkCache>& disk = context_->disk;
  if (!learn(bucket_key, version) || !disk) return;
  const std::string name = context_->cache_name(bucket_key);
  if (bytes.size() != version.size_bytes) {
    const ByteView pages = bytes.substr(0, std::min(bytes.size(), chunk_bytes) / cache_page_bytes * cache_page_bytes);
    if (!disk->holds({name, version, 0})) disk->keep_pages({name, version, 0}, 0, pages);
    return;
  }
  for (std::uint64_t number = 0; number * chunk_bytes < bytes.size(); ++number) {
    const ChunkName chunk{name, version, number};
    if (!disk->holds(chunk)) disk->keep(chunk, bytes.substr(number * chunk_bytes, chunk_bytes));
  }
}

void S3Store::forget(const std::string& bucket_key) {
  const std::optional<ObjectVersion> version = known_version(bucket_key);
  if (!version) return;
  if (context_->disk) context_->disk->drop(context_->cache_name(bucket_key), *version);
  const std::scoped_lock lock(mutex_);
  versions_.erase(bucket_key);
}

std::unique_ptr<ObjectReader> S3Store::open(const std::string& key) {
  const std::string bucket_key = key_in_bucket(key);
  std::unique_ptr<S3Reader> reader = S3Reader::open(context_, bucket_key);
  if (reader) {
    keep_copy(bucket_key, reader->version(), reader->start());
  } else {
    forget(bucket_key);
  }
  return reader;
}

std::optional<ObjectVersion> S3Store::find_version(const std::string& bucket_key) {
  if (std::optional<ObjectVersion> known = known_version(bucket_key)) return known;
  std::optional<ObjectVersion> version = bucket_.head(bucket_key);
  if (version) learn(bucket_key, *version);
  return version;
}

std::unique_ptr<ObjectReader> S3Store::open_cached(const std::string& key) {
  const std::string bucket_key = key_in_bucket(key);
  const std::optional<ObjectVersion> version = find_version(bucket_key);
  return version ? std::make_unique<CommittedReader>(*this, bucket_key, *version) : nullptr;
}

void S3Store::prefetch(const std::vector<ObjectRange>& ranges) {
  std::map<std::string, std::vector<ObjectSpan>> by_key;
  for (const auto& [key, offset, size_bytes] : ranges) by_key[key].push_back({offset, offset + size_bytes});
  std::vector<std::string> unknown;
  for (const auto& [key, own] : by_key) {
    if (std::string bucket_key = key_in_bucket(key); !known_version(bucket_key))
      unknown.push_back(std::move(bucket_key));
  }
  send_side_by_side(unknown.size(), [&](std::size_t number) { find_version(unknown[number]); });

  std::vector<AnnouncedObject> objects;
  for (auto& [key, own] : by_key) {
    const std::string bucket_key = key_in_bucket(key);
    if (const std::optional<ObjectVersion> version = known_version(bucket_key))
      objects.push_back({std::make_unique<const S3Reader>(context_, bucket_key, *version, true), std::move(own)});
  }
  fetch_ranges(*context_, objects);
}

bool S3Store::holds_any(const std::vector<std::string>& keys) {
  if (keys.empty()) return false;
  const std::string first = key_in_bucket(keys.front());
  // Just below the first key, since a listing starts after what it is given.
  const std::string before = first.substr(0, first.size() - 1) + static_cast<char>(first.back() - 1) + "~";
  const std::optional<S3Object> found = bucket_.first_object(first.substr(0, first.rfind('/') + 1), before);
  return found && std::ranges::any_of(keys, [&](const std::string& key) { return root_.key_of(key) == found->key; });
}

std::unique_ptr<ObjectWriter> S3Store::put(const std::string& key) {
  return std::make_unique<Writer>(*this, key_to_write(key));
}

PutOutcome S3Store::put_if_absent(const std::string& key, ByteView bytes) {
  const std::string bucket_key = key_to_write(key);
  const auto [outcome, version] = bucket_.put_if(bucket_key, bytes, "");
  try {
    if (outcome == PutOutcome::created) keep_copy(bucket_key, version, bytes);
  } catch (const std::bad_alloc&) {
    return outcome;  // An error now would say that nothing was written.
  }
  return outcome;
}

void S3Store::replace(const std::string& key, ByteView bytes) {
  const std::string bucket_key = key_to_write(key);
  bucket_.replace(bucket_key, bytes);
  forget(bucket_key);
}

std::vector<ListedObject> S3Store::list(const std::string& folder) {
  const std::string prefix = key_in_bucket(folder) + "/";
  std::vector<ListedObject> objects;
  bucket_.list({S3Action::list, prefix}, [&](S3Reply& page) {
    for (const S3Object& object : page.objects) {
      if (object.key.size() <= prefix.size()) continue;
      objects.push_back({object.key.substr(prefix.size()), object.written_at, object.version.size_bytes});
    }
    return true;
  });
  std::ranges::sort(objects, {}, &ListedObject::name);
  return objects;
}

void S3Store::remove(const std::string& key) {
  const std::string bucket_key = key_to_write(key);
  bucket_.remove(bucket_key);
  forget(bucket_key);
}

}  // namespace lakelet
