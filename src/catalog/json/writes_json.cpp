#include "catalog/json/writes_json.h"

#include "catalog/json/records_json.h"
#include "catalog/json/relation_json.h"

namespace lakelet {
namespace {

Json encode_write(const Relation& own, const RelationWrite& write, const Snapshot& base, const TableEncoder& encoder) {
  Relation relation = own;
  relation.table = write.table;
  relation.origin = write.origin.value_or(Origin());
  Json json = encode_relation(relation, base.find(own.name), encoder);
  json["exclusive"] = write.exclusive;
  json["has_origin"] = write.origin.has_value();
  json["changes"] = Json::array();
  for (const ChangePtr& change : write.changes) json["changes"].push_back(encode_pending_change(*change, encoder));
  return json;
}

/// Decodes a write, and applies its changes to the table in `own`.
RelationWrite decode_write(const Json& json, const TableDecoder& decoder, Relation& own) {
  RelationWrite write{own.table, {}, json.at("exclusive")};
  if (json.at("has_origin")) write.origin = own.origin;
  TableVersion table = *own.table;
  for (const Json& item : json.at("changes")) {
    apply_change(*write.changes.emplace_back(std::make_shared<const Change>(decode_pending_change(item, decoder))),
                 table);
    table.version = table.changed = pending_version;
  }
  own.table = std::make_shared<const TableVersion>(std::move(table));
  return write;
}

}  // namespace

Json encode_pending_change(const Change& change, const TableEncoder& encoder) {
  Json json = encoder.change(change);
  json["blobs"] = Json::array();
  for (const auto& [key, lease] : change.blobs) json["blobs"].push_back(key);
  if (const auto& claim = change.claim) {
    json["claim"] = {claim->fields, encoder.index(claim->keys ? Index{claim->keys} : Index(), {})};
  }
  return json;
}

Change decode_pending_change(const Json& json, const TableDecoder& decoder) {
  Change change = decoder.change(json);
  for (const Json& key : json.at("blobs")) change.blobs.emplace(key, nullptr);
  if (const auto claim = json.find("claim"); claim != json.end()) {
    const Index keys = decoder.index(claim->at(1), {});
    change.claim = {claim->at(0), keys.empty() ? nullptr : keys.front()};
  }
  return change;
}

Json encode_writes(const Writes& writes, const Snapshot& base, const TableEncoder& encoder) {
  Json json{{"schemas", writes.own.schemas}, {"included", writes.own.included},       {"observed", writes.observed},
            {"borrows", writes.borrows},     {"retained_from", writes.retained_from}, {"relations", Json::object()}};
  encode_records(writes.records, {}, json);
  for (const auto& [name, write] : writes.relations) {
    const Relation* own = writes.own.find(name);
    json["relations"][own != nullptr ? own->name : name] =
        own != nullptr ? encode_write(*own, write, base, encoder) : Json();
  }
  return json;
}

Writes decode_writes(const Json& json, const Snapshot& base, const TableDecoder& decoder) {
  Writes writes{base};
  json.at("schemas").get_to(writes.own.schemas);
  json.at("included").get_to(writes.own.included);
  json.at("observed").get_to(writes.observed);
  writes.borrows = json.at("borrows");
  writes.retained_from = json.at("retained_from");
  writes.records = decode_records(json);
  writes.own.records.apply(writes.records);
  for (const auto& [name, item] : json.at("relations").items()) {
    writes.own.relations.erase(name);
    writes.relations[name] = {nullptr, {}, true};
    if (item.is_null()) continue;
    Relation& own = writes.own.relations[name] = decode_relation(name, item, base.find(name), decoder);
    writes.relations[name] = decode_write(item, decoder, own);
  }
  return writes;
}

}  // namespace lakelet
