// Where one transaction writes before its commit. Small extents wait in memory to travel in the commit's record, which
// makes a small commit one durable write. Large ones go to objects of their own at once, under a lease.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "base/environment.h"
#include "store/extent.h"

namespace lakelet {

class Lease;
class Leases;

constexpr const char* data_folder = "data";

/// Thread-safe. It also reads the extents of earlier commits.
class Staging final : public Extents {
 public:
  /// `version` is one that the lake had reached before any of these writes.
  Staging(ObjectStore& store, const Environment& environment, Leases& leases, Version version = 0)
      : store_(store), environment_(environment), leases_(leases), version_(version) {}

  ExtentReader open(const Extent& extent) override;
  std::unique_ptr<ExtentWriter> create(const std::string& suffix) override;
  /// Like `create`, but the extent gets its own object however small it is, so that other tools can read it.
  std::unique_ptr<ExtentWriter> create_object(const std::string& suffix);

  /// The size of the payload: the extents that wait in memory to travel in the commit's record.
  std::uint64_t payload_bytes() const { return payload_bytes_; }
  /// Counts the payload of a draft that this write continues, since the two will share a record.
  void add_payload_bytes(std::uint64_t size_bytes) { payload_bytes_ += size_bytes; }
  /// Stops counting pieces that have been merged into others, and so will not travel in the record.
  void remove_payload_bytes(std::uint64_t size_bytes) { payload_bytes_ -= std::min(size_bytes, payload_bytes()); }

  /// Lets the payload grow by at most `size_bytes` from now on. What does not fit gets objects of its own.
  void limit_payload_growth(std::uint64_t size_bytes) {
    payload_limit_ = std::min(payload_limit(), payload_bytes_ + size_bytes);
  }

  /// Returns the lease that protects the written objects from garbage collection. The first call takes it.
  std::shared_ptr<Lease> lease();
  /// Writes under a lease that other processes use too. Call it before the first object is written.
  void join_lease(const std::string& id);

  ObjectStore& store() { return store_; }
  Leases& leases() { return leases_; }

  /// Whether a local copy may stand for an object of the store.
  bool uses_cache = true;

 private:
  class Writer;

  std::uint64_t payload_limit() const {
    return std::min<std::uint64_t>(payload_limit_, environment_.tuning.record_bytes);
  }
  std::shared_ptr<const ObjectReader> open_object(const std::string& key);

  ObjectStore& store_;
  const Environment& environment_;
  Leases& leases_;
  Version version_;
  std::atomic<std::uint64_t> payload_bytes_ = 0;
  std::atomic<std::uint64_t> payload_limit_ = UINT64_MAX;
  std::atomic<std::uint64_t> objects_ = 0;

  std::mutex mutex_;
  std::shared_ptr<Lease> lease_;
  std::map<std::string, std::weak_ptr<const ObjectReader>> open_objects_;
};

}  // namespace lakelet
