#include "catalog/recovery.h"

#include "catalog/records_json.h"
#include "catalog/relation_json.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

Json describe_draft(const Relation& own, const Draft& draft, const Snapshot& base, const TableEncoder& encoder) {
  Relation relation = own;
  relation.table = draft.table;
  relation.origin = draft.origin.value_or(Origin());
  Json json = encode_relation(relation, base.find(own.name), encoder);
  json["exclusive"] = draft.exclusive;
  json["has_origin"] = draft.origin.has_value();
  json["changes"] = Json::array();
  for (const ChangePtr& change : draft.changes) {
    Json& item = json["changes"].emplace_back(encoder.change(*change));
    item["blobs"] = Json::array();
    for (const auto& [key, lease] : change->blobs) item["blobs"].push_back(key);
    if (!change->claim) continue;
    item["claim"] = {change->claim->fields,
                     encoder.index(change->claim->keys ? Index{change->claim->keys} : Index(), {})};
  }
  return json;
}

ChangePtr read_change(const Json& json, const TableDecoder& decoder) {
  Change change = decoder.change(json);
  for (const Json& key : json.at("blobs")) change.blobs.emplace(key, nullptr);
  if (const auto claim = json.find("claim"); claim != json.end()) {
    const Index keys = decoder.index(claim->at(1), {});
    change.claim = {claim->at(0), keys.empty() ? nullptr : keys.front()};
  }
  return std::make_shared<const Change>(std::move(change));
}

Publication read_transaction(ObjectStore& store, const Receipt& receipt, const SnapshotPtr& base) {
  const Json& json = receipt.contents;
  const auto own_objects = json.at("objects").get<std::set<std::string>>();
  const TableDecoder decoder([&](Extent extent) -> Extent {
    if (own_objects.contains(extent.key))
      extent.staged = std::make_shared<Staged>(store, extent.key, receipt.parent, nullptr);
    if (!extent.key.empty()) return extent;
    ByteBuffer piece;
    piece.append(ByteView(receipt.payload).substr(extent.offset, extent.size_bytes));
    return {"", 0, extent.size_bytes, std::make_shared<Staged>(std::move(piece))};
  });

  Publication work{json.at("operation"), std::nullopt, receipt.write_id, base, receipt.parent, {*base}};
  if (json.contains("message")) work.message = json.at("message").get<std::string>();
  Writes& writes = work.writes;
  json.at("schemas").get_to(writes.own.schemas);
  json.at("included").get_to(writes.own.included);
  json.at("observed").get_to(writes.observed);
  writes.borrows = json.at("borrows");
  writes.retained_from = json.at("retained_from");
  writes.records = decode_records(json);
  for (const auto& [name, item] : json.at("relations").items()) {
    writes.own.relations.erase(name);
    Draft& draft = writes.drafts[name] = {nullptr, {}, true};
    if (item.is_null()) continue;
    const Relation& relation = writes.own.relations[name] = decode_relation(name, item, base->find(name), decoder);
    draft = {relation.table, {}, item.at("exclusive")};
    if (item.at("has_origin")) draft.origin = relation.origin;
    for (const Json& change : item.at("changes")) draft.changes.push_back(read_change(change, decoder));
  }
  return work;
}

/// Looks for the receipt's write id among the commits after its parent.
class Search {
 public:
  Search(Log& log, const Receipt& receipt) : store_(log.store()), receipt_(receipt), searched_(receipt.parent) {}

  std::optional<Version> up_to(const LakeState& lake) {
    while (!found_ && searched_ < lake.version) {
      if (!has_write_id(store_, commit_key(++searched_), receipt_.write_id)) continue;
      store_.confirm(commit_key(searched_));
      found_ = searched_;
    }
    return found_;
  }

 private:
  ObjectStore& store_;
  const Receipt& receipt_;
  Version searched_;
  std::optional<Version> found_;
};

void try_same_slot(Log& log, const Receipt& receipt, const LakeState& parent) {
  Attempt attempt{receipt.contents, {}, receipt.write_id};
  ByteBuffer piece;
  piece.append(receipt.payload);
  attempt.payload.add({"", 0, receipt.payload.size(), std::make_shared<Staged>(std::move(piece))});
  log.try_append(attempt, parent);
}

}  // namespace

Json describe_transaction(const Publication& publication, Payload& payload) {
  const Writes& writes = publication.writes;
  const TableEncoder encoder(payload, pending_version, first_provisional_row_id);
  Json json{{"operation", publication.operation}, {"schemas", writes.own.schemas},
            {"included", writes.own.included},    {"observed", writes.observed},
            {"borrows", writes.borrows},          {"retained_from", writes.retained_from},
            {"relations", Json::object()},        {"objects", Json::array()}};
  if (publication.message) json["message"] = *publication.message;
  encode_records(writes.records, {}, json);
  for (const auto& [name, draft] : writes.drafts) {
    const Relation* own = writes.own.find(name);
    json["relations"][own != nullptr ? own->name : name] =
        own != nullptr ? describe_draft(*own, draft, *publication.base, encoder) : Json();
  }
  for (const auto& object : payload.objects()) json["objects"].push_back(object->key());
  return json;
}

Version recover_write(Workspace& workspace, Log& log, const Receipt& receipt) {
  const LakePtr lake = log.latest();
  // A lake that is created by its first commit has no record to be known by.
  if (!receipt.parent_write_id.empty() &&
      !has_write_id(log.store(), commit_key(receipt.parent), receipt.parent_write_id)) {
    throw InvalidInputError(fmt::format("the receipt is not from the lake at {}", log.store().address("")),
                            "open the lake that the write was meant for");
  }
  Search search(log, receipt);
  if (const std::optional<Version> version = search.up_to(*lake)) return *version;
  if (receipt.branch != log.branch()) {
    throw InvalidInputError(fmt::format("the receipt is for the branch {}", receipt.branch),
                            "open the lake on that one");
  }
  const LakePtr parent = receipt.parent >= lake->retained_from ? log.state_at(receipt.parent) : nullptr;
  if (parent && receipt.is_transaction) {
    Publication work = read_transaction(log.store(), receipt, log.own_ref(*parent).head);
    work.has_landed = [&](const LakeState& latest) { return search.up_to(latest).has_value(); };
    publish(workspace, log, std::move(work));
  } else if (parent) {
    try_same_slot(log, receipt, *parent);
  }
  if (const std::optional<Version> version = search.up_to(*log.latest())) return *version;
  throw ConflictError("that commit did not happen, and the lake has moved on too far for it", "do the write again");
}

}  // namespace lakelet
