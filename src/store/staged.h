// Bytes that were written for a commit which has not happened yet. They live as long as an extent refers to them, so
// drafts can share them, and whatever a failed or abandoned write made goes away by itself.
#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "store/extent.h"
#include "store/leases.h"

namespace lakelet {

/// Either a piece in memory, which will travel in the commit's record, or an object of its own.
class Staged final : public ObjectReader {
 public:
  explicit Staged(ByteBuffer piece) : piece_(std::move(piece)) {}
  /// Stands for an object written after the lake reached `version`. Without a lease it is someone else's, and is kept.
  Staged(ObjectStore& store, std::string key, Version version, std::shared_ptr<Lease> lease)
      : store_(&store), key_(std::move(key)), written_after_(version), lease_(std::move(lease)), kept_(!lease_) {}
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  ~Staged() override;

  const std::string& key() const { return key_; }
  Version written_after() const { return written_after_; }
  const std::shared_ptr<Lease>& lease() const { return lease_; }
  /// An object must be kept from the moment that a record which names it may exist.
  void keep(bool kept) { kept_ = kept || !lease_; }

  ByteView piece() const { return piece_.view(); }
  std::uint64_t size_bytes() const override { return piece_.size(); }
  void read(std::uint64_t offset, std::size_t size_bytes, char* out) const override {
    piece().copy(out, size_bytes, offset);
  }

 private:
  ByteBuffer piece_;
  ObjectStore* store_ = nullptr;
  std::string key_;
  Version written_after_ = 0;
  std::shared_ptr<Lease> lease_;
  std::atomic<bool> kept_ = true;
};

/// The staged bytes that one record names.
class Payload {
 public:
  /// Adds the extent's bytes, and returns the extent as the record names it, with its offset within the payload.
  Extent add(const Extent& extent);

  void append_to(ByteBuffer& record) const;
  const std::vector<std::shared_ptr<Staged>>& objects() const { return objects_; }

 private:
  std::map<const Staged*, std::uint64_t> offsets_;
  std::vector<std::shared_ptr<Staged>> pieces_;
  std::vector<std::shared_ptr<Staged>> objects_;
  std::uint64_t size_bytes_ = 0;
};

}  // namespace lakelet
