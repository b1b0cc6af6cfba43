// Passes what a transaction has written to another process, by way of the lake. A parcel is JSON and holds no rows:
// the small extents that would have travelled in a record go into one object, its pack.
#pragma once

#include "catalog/json/table_json.h"
#include "store/staging.h"

namespace lakelet {

/// For one thread at a time. It keeps the objects of its parcels alive.
class Parcels {
 public:
  using Encode = std::function<Json(const TableEncoder&)>;
  using Decode = std::function<void(const Json& contents, const TableDecoder&)>;

  explicit Parcels(Staging& staging) : staging_(staging) {}

  /// The objects remain this transaction's.
  Json lend(const Encode& encode);
  /// The objects are the receiver's from now on. If none takes them up, they are left to garbage collection.
  Json give(const Encode& encode);

  /// The parcel's objects were written after the lake reached that version. With a `lease` they become this
  /// transaction's, and are deleted unless it commits them.
  void open(const Json& parcel, Version written_after, const std::shared_ptr<Lease>& lease, const Decode& decode);

 private:
  Staging& staging_;
  /// By key, since a reply may refer to what it was lent.
  std::map<std::string, std::shared_ptr<Staged>> objects_;
};

}  // namespace lakelet
