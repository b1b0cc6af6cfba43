#include "catalog/parcels.h"

namespace lakelet {

Json Parcels::lend(const Encode& encode) {
  Payload payload;
  Json parcel{{"contents", encode(TableEncoder(payload, pending_version, first_provisional_row_id))},
              {"pack", ""},
              {"objects", Json::array()}};
  ByteBuffer pieces;
  payload.append_to(pieces);
  if (!pieces.empty()) {
    const std::unique_ptr<ExtentWriter> pack = staging_.create_object(".pack");
    pack->append(pieces.view());
    parcel["pack"] = payload.add(pack->finish()).key;
  }
  for (const std::shared_ptr<Staged>& object : payload.objects()) {
    parcel["objects"].push_back(object->key());
    objects_.emplace(object->key(), object);
  }
  return parcel;
}

Json Parcels::give(const Encode& encode) {
  Json parcel = lend(encode);
  for (const Json& key : parcel.at("objects")) objects_.at(key)->keep(true);
  return parcel;
}

void Parcels::open(const Json& parcel, Version written_after, const std::shared_ptr<Lease>& lease,
                   const Decode& decode) {
  for (const Json& key : parcel.at("objects")) {
    std::shared_ptr<Staged>& object = objects_[key];
    if (!object) object = std::make_shared<Staged>(staging_.store(), key, written_after, lease);
  }
  decode(parcel.at("contents"), TableDecoder([&](Extent extent) {
           if (extent.key.empty()) extent.key = parcel.at("pack");
           if (const auto found = objects_.find(extent.key); found != objects_.end()) extent.staged = found->second;
           return extent;
         }));
}

}  // namespace lakelet
