#include "store/staging.h"

#include <fmt/format.h>

#include "base/concurrency/cancellable_lock.h"
#include "base/errors.h"
#include "store/staged.h"

namespace lakelet {
namespace {

std::unique_ptr<ObjectReader> open_existing(ObjectStore& store, const std::string& key, bool uses_cache) {
  std::unique_ptr<ObjectReader> object = uses_cache ? store.open_cached(key) : store.open(key);
  if (!object) throw_damaged(store.address(key), "it is missing");
  return object;
}

/// Holds nothing open between reads.
class ReopeningReader final : public ObjectReader {
 public:
  ReopeningReader(ObjectStore& store, std::string key, bool uses_cache)
      : store_(store), key_(std::move(key)), uses_cache_(uses_cache) {}

  std::uint64_t size_bytes() const override { return open_existing(store_, key_, uses_cache_)->size_bytes(); }
  void read(std::uint64_t offset, std::size_t size_bytes, char* out) const override {
    open_existing(store_, key_, uses_cache_)->read(offset, size_bytes, out);
  }
  void drop_cached() const override { open_existing(store_, key_, uses_cache_)->drop_cached(); }

 private:
  ObjectStore& store_;
  std::string key_;
  bool uses_cache_;
};

}  // namespace

class Staging::Writer final : public ExtentWriter {
 public:
  Writer(Staging& staging, std::string suffix) : staging_(staging), suffix_(std::move(suffix)) {}

  void start_object() {
    lease_ = staging_.lease();
    key_ = fmt::format("{}/{}-{}{}", data_folder, lease_->id(), staging_.objects_++, suffix_);
    object_ = staging_.store_.put(key_);
  }

  void append(ByteView bytes) override {
    constexpr std::size_t write_bytes = 256 << 10;
    size_bytes_ += bytes.size();
    if (!object_ && staging_.payload_bytes() + size_bytes_ > staging_.payload_limit()) start_object();
    if (object_ && buffer_.size() + bytes.size() >= write_bytes) {
      object_->append(buffer_.view());
      object_->append(bytes);
      buffer_.clear();
    } else {
      buffer_.append(bytes);
    }
  }

  Extent finish() override {
    invariant(size_bytes_ > 0, "an extent is not empty");
    if (!object_) {
      staging_.payload_bytes_ += size_bytes_;
      return {"", 0, size_bytes_, std::make_shared<Staged>(std::move(buffer_))};
    }
    object_->append(buffer_.view());
    object_->finish();
    return {key_, 0, size_bytes_, std::make_shared<Staged>(staging_.store_, key_, staging_.version_, lease_)};
  }

 private:
  Staging& staging_;
  std::string suffix_;
  std::shared_ptr<Lease> lease_;
  std::string key_;
  std::unique_ptr<ObjectWriter> object_;
  ByteBuffer buffer_;
  std::uint64_t size_bytes_ = 0;
};

std::shared_ptr<Lease> Staging::lease() {
  const CancellableLock lock(mutex_);
  if (!lease_) lease_ = leases_.take();
  return lease_;
}

void Staging::join_lease(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  lease_ = leases_.join(id);
  // Not even two attempts at one task may give their objects the same names.
  objects_ = environment_.random() / 2;
}

ExtentReader Staging::open(const Extent& extent) {
  if (extent.key.empty()) return {extent.staged, "an uncommitted write", extent.offset, extent.size_bytes};
  return {open_object(extent.key), store_.address(extent.key), extent.offset, extent.size_bytes};
}

// A long transaction leaves a run for each statement, and a cursor opens them all. A process may hold only so many
// files, so readers of one object share it, and those beyond a limit do without.
std::shared_ptr<const ObjectReader> Staging::open_object(const std::string& key) {
  constexpr std::size_t most_open_objects = 128;
  {
    const CancellableLock lock(mutex_);
    if (const auto found = open_objects_.find(key); found != open_objects_.end()) {
      if (auto object = found->second.lock()) return object;
    }
    std::erase_if(open_objects_, [](const auto& entry) { return entry.second.expired(); });
    if (open_objects_.size() >= most_open_objects) return std::make_shared<ReopeningReader>(store_, key, uses_cache);
  }
  std::shared_ptr<const ObjectReader> object = open_existing(store_, key, uses_cache);
  const CancellableLock lock(mutex_);
  open_objects_.insert_or_assign(key, object);
  return object;
}

std::unique_ptr<ExtentWriter> Staging::create(const std::string& suffix) {
  return std::make_unique<Writer>(*this, suffix);
}

std::unique_ptr<ExtentWriter> Staging::create_object(const std::string& suffix) {
  auto writer = std::make_unique<Writer>(*this, suffix);
  writer->start_object();
  return writer;
}

}  // namespace lakelet
