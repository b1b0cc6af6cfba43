#include "catalog/json/writes_json.h"

#include "catalog/json/records_json.h"
#include "catalog/json/relation_json.h"

namespace lakelet {
namespace {

Json encode_draft(const Relation& own, const Draft& draft, const Snapshot& base, const TableEncoder& encoder) {
  Relation relation = own;
  relation.table = draft.table;
  relation.origin = draft.origin.value_or(Origin());
  Json json = encode_relation(relation, base.find(own.name), encoder);
  json["exclusive"] = draft.exclusive;
  json["has_origin"] = draft.origin.has_value();
  json["changes"] = Json::array();
  for (const ChangePtr& change : draft.changes) json["changes"].push_back(encode_pending_change(*change, encoder));
  return json;
}

/// Brings `own` from the draft's table to the one after its changes.
Draft decode_draft(const Json& json, const TableDecoder& decoder, Relation& own) {
  Draft draft{own.table, {}, json.at("exclusive")};
  if (json.at("has_origin")) draft.origin = own.origin;
  TableVersion table = *own.table;
  for (const Json& item : json.at("changes")) {
    apply_change(*draft.changes.emplace_back(std::make_shared<const Change>(decode_pending_change(item, decoder))),
                 table);
    table.version = table.changed = pending_version;
  }
  own.table = std::make_shared<const TableVersion>(std::move(table));
  return draft;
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
  for (const auto& [name, draft] : writes.drafts) {
    const Relation* own = writes.own.find(name);
    json["relations"][own != nullptr ? own->name : name] =
        own != nullptr ? encode_draft(*own, draft, base, encoder) : Json();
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
    writes.drafts[name] = {nullptr, {}, true};
    if (item.is_null()) continue;
    Relation& own = writes.own.relations[name] = decode_relation(name, item, base.find(name), decoder);
    writes.drafts[name] = decode_draft(item, decoder, own);
  }
  return writes;
}

}  // namespace lakelet
