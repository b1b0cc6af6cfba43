// Passes what a transaction has written to another process, by way of the lake. A parcel is JSON and holds no rows:
// the small extents that would have travelled in a record go into one object, its pack.
#pragma once

#include "catalog/json/table_json.h"
#include "store/staging.h"

namespace lakelet {

/// Writes and opens parcels, and keeps their objects alive. Not thread-safe.
class Parcels {
 public:
  using Encode = std::function<Json(const TableEncoder&)>;
  using Decode = std::function<void(const Json& contents, const TableDecoder&)>;

  explicit Parcels(Staging& staging) : staging_(staging) {}

  /// Writes a parcel whose objects remain this transaction's.
  Json lend(const Encode& encode);
  /// Writes a parcel whose objects pass to the receiver. If nobody takes them up, they are left to garbage collection.
  Json give(const Encode& encode);

  /// Decodes a parcel whose objects were written after the lake reached `written_after`. With a `lease` they become
  /// this transaction's, and are deleted unless it commits them.
  void open(const Json& parcel, Version written_after, const std::shared_ptr<Lease>& lease, const Decode& decode);

 private:
  Staging& staging_;
  /// The objects of all parcels so far, by key, since a reply may refer to what it was lent.
  std::map<std::string, std::shared_ptr<Staged>> objects_;
};

}  // namespace lakelet
