// What one transaction has written before its commit. Small extents wait in memory to travel in the commit's record,
// which makes a small commit one durable write. Large ones go to objects of their own at once.
#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "base/environment.h"
#include "store/extent.h"

namespace lakelet {

/// Thread-safe. It also reads the extents of earlier commits.
class Staging final : public Extents {
 public:
  Staging(ObjectStore& store, const Environment& environment) : store_(store), environment_(environment) {}
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  /// Deletes its objects, unless they are kept.
  ~Staging() override;

  ExtentReader open(const Extent& extent) override;
  std::unique_ptr<ExtentWriter> create(const std::string& suffix) override;
  /// Gets its own object however small it is, so that other tools can read it.
  std::unique_ptr<ExtentWriter> create_object(const std::string& suffix);

  /// Appends the bytes for the record. The offsets of their extents count from here.
  void append_payload(ByteBuffer& record) const;
  std::uint64_t payload_bytes() const;

  /// Objects must be kept from the moment that a record which names them may exist.
  void keep_objects(bool keep) { keep_objects_ = keep; }

 private:
  class Writer;
  class Piece;

  std::shared_ptr<const ObjectReader> open_object(const std::string& key);

  ObjectStore& store_;
  const Environment& environment_;
  bool keep_objects_ = false;

  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::shared_ptr<const Piece>> pieces_by_offset_;
  std::uint64_t payload_bytes_ = 0;
  std::vector<std::string> object_keys_;
  std::map<std::string, std::weak_ptr<const ObjectReader>> open_objects_;
};

}  // namespace lakelet
