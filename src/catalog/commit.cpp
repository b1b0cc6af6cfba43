#include "catalog/commit.h"

#include "base/choice_json.h"
#include "catalog/json/constraints_json.h"
#include "catalog/json/records_json.h"
#include "catalog/json/relation_json.h"
#include "catalog/objects/comments.h"

namespace lakelet {
namespace {

constexpr std::array ref_kinds{"branch", "tag"};

void decode_relations(const Json& json, const Commit& commit, const TableDecoder& decoder, Snapshot& snapshot) {
  if (json.contains("schemas")) json.at("schemas").get_to(snapshot.schemas);
  if (json.contains("included")) json.at("included").get_to(snapshot.included);
  snapshot.records.apply(decode_records(json));
  for (const auto& [name, item] : json.at("relations").items()) {
    const auto previous = snapshot.relations.extract(name);
    if (item.is_null()) continue;
    Relation relation = decode_relation(name, item, previous ? &previous.mapped() : nullptr, decoder);
    if (const auto step = commit.tables.find(relation.table->id); step != commit.tables.end()) {
      TableVersion table = *relation.table;
      for (const ChangePtr& change : step->second.changes) apply_change(*change, table);
      relation.table = std::make_shared<const TableVersion>(std::move(table));
    }
    snapshot.relations.emplace(name, std::move(relation));
  }
}

Json encode_ref(const Ref& ref) {
  Payload none;
  const TableEncoder encoder(none, pending_version, first_provisional_row_id);
  const Snapshot& head = *ref.head;
  Json json{{"id", ref.id},
            {"kind", choice_to_json(ref.is_tag, ref_kinds)},
            {"ancestors", Json::array()},
            {"version", head.version},
            {"made_on", head.branch},
            {"included", head.included},
            {"schemas", head.schemas},
            {"relations", Json::object()}};
  for (const auto& [branch, until] : ref.ancestors) json["ancestors"].push_back({branch, until});
  for (const auto& [name, relation] : head.relations)
    json["relations"][name] = encode_relation(relation, nullptr, encoder);
  encode_records(head.records, {}, json);
  if (ref.pin) json["pin"]["version"] = ref.pin->version;
  if (ref.pin && ref.pin->time) json["pin"]["time"] = encode_time(*ref.pin->time);
  return json;
}

Ref decode_ref(const Json& json, const TableDecoder& decoder) {
  Snapshot head;
  head.version = json.at("version");
  head.branch = json.at("made_on");
  decode_relations(json, {}, decoder, head);
  Ref ref{json.at("id"),
          choice_from_json<bool>(json.at("kind"), ref_kinds),
          {},
          std::make_shared<const Snapshot>(std::move(head))};
  for (const Json& ancestor : json.at("ancestors")) ref.ancestors.push_back({ancestor.at(0), ancestor.at(1)});
  if (const auto pin = json.find("pin"); pin != json.end()) {
    if (ref.ancestors.empty()) throw std::invalid_argument("a pin has no branch");
    ref.pin = Ref::Pin{pin->at("version")};
    if (pin->contains("time")) ref.pin->time = decode_time(pin->at("time"));
  }
  return ref;
}

Json encode_retention(const std::optional<HistoryRetention>& retention) {
  return retention ? Json{{"micros", retention->age.count()}, {"from_project", retention->from_project}} : Json();
}

std::optional<HistoryRetention> decode_retention(const Json& json) {
  if (json.is_null()) return std::nullopt;
  const std::chrono::microseconds age(json.at("micros").get<std::int64_t>());
  if (age.count() < 0) throw std::invalid_argument("its retention is negative");
  return HistoryRetention{age, json.at("from_project")};
}

/// Adds the features that the update of a branch, or a whole ref, needs.
void add_branch_features(const Json& branch, std::set<std::string>& features) {
  if (branch.contains("sql_objects")) features.insert(objects_feature);
  if (!branch.contains("relations")) return;
  static const auto role = "/view/definition/check"_json_pointer;
  for (const Json& relation : branch.at("relations")) {
    if (relation.contains(role)) features.insert(checks_feature);
    if (has_schema_with(relation, "checks")) features.insert(constraints_feature);
    if (has_schema_with(relation, "indexes")) features.insert(indexes_feature);
  }
}

/// Lists the features without which a reader would mistake the commit or the checkpoint.
void list_features(Json& json) {
  const auto is_pin = [](const Json& ref) { return ref.contains("pin"); };
  if (json.contains("floor")) json["features"].push_back(floor_feature);
  if (json.contains("retain") ||
      (json.contains("refs") && std::any_of(json["refs"].begin(), json["refs"].end(), is_pin)))
    json["features"].push_back(retention_feature);
  std::set<std::string> features;
  add_branch_features(json, features);
  if (json.contains("refs")) {
    for (const Json& ref : json["refs"]) add_branch_features(ref, features);
  }
  for (const std::string& feature : features) json["features"].push_back(feature);
}

Json encode_heading(Version version, Timestamp time, RowId next_row_id) {
  return {{"version", version}, {"time", encode_time(time)}, {"next_row_id", next_row_id}};
}

/// Decodes the fields that a commit shares with a checkpoint.
void decode_lake(const Record& record, LakeState& lake) {
  const Json& json = record.metadata;
  lake.version = json.at("version");
  lake.time = decode_time(json.at("time"));
  lake.write_id = record.write_id;
  lake.next_row_id = json.at("next_row_id");
  lake.retained_from = json.value("retained_from", lake.retained_from);
  lake.collected_before = json.value("collected_before", lake.collected_before);
  lake.floor = json.value("floor", lake.floor);
  if (lake.floor > lake.version) throw std::invalid_argument("its floor is above it");
  if (json.contains("retain")) lake.retention = decode_retention(json.at("retain"));
  if (!json.contains("refs")) return;
  for (const auto& [name, ref] : json.at("refs").items()) {
    lake.refs.erase(name);
    if (!ref.is_null()) lake.refs.emplace(name, decode_ref(ref, TableDecoder(record)));
  }
}

Relation without_state(Relation relation) {
  if (!relation.view) return relation;
  View view = *relation.view;
  view.state.clear();
  relation.view = std::make_shared<const View>(std::move(view));
  return relation;
}

/// Encodes the views' state. The payload takes extents in the order in which they are encoded, so this must come last.
/// `encoders` has the encoder of each view with state, by name.
void encode_state(const BranchUpdate& update, const Snapshot& parent,
                  const std::map<std::string, TableEncoder>& encoders, Payload& payload, Json& json) {
  if (encoders.empty()) return;
  ByteBuffer before;
  payload.append_to(before);
  for (const auto& [name, relation, changes] : update.updates) {
    if (!encoders.contains(name)) continue;
    const Relation* previous = parent.find(name);
    json["relations"][name]["view"]["state"] =
        encode_view_state(*relation->view, previous != nullptr ? previous->view.get() : nullptr, encoders.at(name));
  }
  // An empty piece is placed where the payload ends.
  const std::uint64_t end = payload.add({"", 0, 0, std::make_shared<Staged>(ByteBuffer())}).offset;
  if (end > before.size()) json["state_tail"] = {before.size(), end - before.size(), checksum(before.view())};
}

/// Each table's provisional ids start anew, so each gets a stretch of the counter.
void encode_update(const BranchUpdate& update, const LakeState& lake, Payload& payload, Json& json) {
  const Snapshot& parent = *lake.refs.at(update.branch).head;
  json["branch"] = update.branch;
  json["parent"] = parent.version;
  if (update.schemas != parent.schemas) json["schemas"] = update.schemas;
  if (!update.included.empty()) json["included"] = update.included;
  json["relations"] = Json::object();
  RowId next_row_id = lake.next_row_id;
  std::map<std::string, TableEncoder> state_encoders;
  for (const auto& [name, relation, changes] : update.updates) {
    Json& item = json["relations"][name];
    if (!relation) continue;
    const TableEncoder encoder(payload, lake.version + 1, next_row_id);
    const Relation* previous = parent.find(name);
    item = encode_relation(without_state(*relation), previous, encoder);
    if (relation->view && !relation->view->state.empty()) state_encoders.emplace(name, encoder);
    if (!item.contains("table")) continue;
    if (previous == nullptr || previous->table->id != relation->table->id)
      previous = parent.find_by_id(relation->table->id);
    item["previous"] = previous != nullptr ? previous->table->version : 0;
    item["previous_change"] = previous != nullptr ? previous->table->changed : 0;
    Json& encoded = item["changes"] = Json::array();
    for (const ChangePtr& change : changes) {
      encoded.push_back(encoder.change(*change));
      next_row_id += change->inserted();
    }
  }
  json["next_row_id"] = next_row_id;
  const CommitId commit{lake.refs.at(update.branch).id, lake.version + 1};
  encode_records(update.records, {commit, {lake.next_row_id, next_row_id}}, json);
  encode_state(update, parent, state_encoders, payload, json);
}

/// Checks a link to an earlier version. History is walked along such links, so one that led forward would loop.
Version backward_link(Version linked, const Record& record) {
  if (linked == 0 || linked < record.metadata.at("version").get<Version>()) return linked;
  throw std::invalid_argument("it follows a version that is not before it");
}

Commit::TableUpdate decode_table_update(const Json& relation, const Record& record) {
  const TableDecoder decoder(record);
  Commit::TableUpdate step{backward_link(relation.at("previous"), record),
                           backward_link(relation.at("previous_change"), record),
                           {},
                           relation.at("table").at("rows")};
  step.mark = decode_mark(relation.at("table"));
  for (const Json& item : relation.at("changes")) {
    const Change& change = *step.changes.emplace_back(std::make_shared<const Change>(decoder.change(item)));
    if (change.replacement) {
      step.row_count = change.replacement->row_count;
      step.mark = change.replacement->mark;
    }
    if (change.mark) step.mark = change.mark;
    step.row_count += change.inserted() - change.deleted;
  }
  return step;
}

/// Adds the names of the objects that a commit stores or drops. A comment counts for what it is about.
void add_object_names(const Json& objects, std::vector<std::string>& names) {
  NameSet listed(names.begin(), names.end());
  for (const auto& [key, object] : objects.items()) {
    auto [kind, name] = split_key(key);
    if (kind == ObjectKind::comment) name = split_key(subject_of_comment(key).key).second;
    if (listed.insert(name).second) names.push_back(name);
  }
}

}  // namespace

Json encode_commit(const Proposal& proposal, Timestamp time, const LakeState& parent, Payload& payload) {
  Json json = encode_heading(parent.version + 1, time, parent.next_row_id);
  json["operation"] = proposal.operation;
  if (proposal.message) json["message"] = *proposal.message;
  if (proposal.update) encode_update(*proposal.update, parent, payload, json);
  for (const auto& [name, ref] : proposal.refs) json["refs"][name] = ref ? encode_ref(*ref) : Json();
  if (proposal.retained_from > parent.retained_from) json["retained_from"] = proposal.retained_from;
  if (proposal.fence) {
    json["fenced"] = proposal.fence->keys;
    json["collected_before"] = proposal.fence->collected_before;
    json["whole_records"] = proposal.fence->whole_records;
    if (proposal.fence->floor != 0) json["floor"] = proposal.fence->floor;
  }
  if (proposal.retention) json["retain"] = encode_retention(*proposal.retention);
  list_features(json);
  return json;
}

Json encode_first_commit(Timestamp time) {
  Json json = encode_heading(0, time, 0);
  json["operation"] = "create lake";
  return json;
}

Json encode_stub(const Commit& commit, Version version) {
  Json stub{{"stub", true}, {"version", version}, {"time", encode_time(commit.time)}, {"operation", commit.operation}};
  if (commit.message) stub["message"] = *commit.message;
  if (!commit.names.empty()) stub["names"] = commit.names;
  if (commit.branch.empty()) return stub;
  stub["branch"] = commit.branch;
  stub["parent"] = commit.parent;
  return stub;
}

Commit decode_commit(const Record& record) {
  const Json& json = record.metadata;
  Commit commit;
  commit.time = decode_time(json.at("time"));
  commit.operation = json.at("operation");
  if (json.contains("message")) commit.message = json.at("message").get<std::string>();
  commit.branch = json.value("branch", "");
  commit.parent = backward_link(json.value("parent", Version{0}), record);
  commit.is_stub = json.value("stub", false);
  if (json.contains("fenced"))
    commit.fence = {json.at("fenced"), json.at("collected_before"), json.at("whole_records"),
                    json.value("floor", Version{0})};
  if (const auto tail = json.find("state_tail"); tail != json.end())
    commit.state = {tail->at(0), tail->at(1), tail->at(2)};
  if (json.contains("names")) json.at("names").get_to(commit.names);
  if (!json.contains("relations")) return commit;
  for (const auto& [name, relation] : json.at("relations").items()) {
    commit.names.push_back(name);
    if (std::optional<RefreshInfo> refresh = decode_refresh(relation)) {
      refresh->version = json.at("version");
      refresh->time = commit.time;
      commit.refreshes.emplace(name, *refresh);
    }
    if (relation.contains("table"))
      commit.tables.emplace(relation.at("table").at("id"), decode_table_update(relation, record));
  }
  if (json.contains("sql_objects")) add_object_names(json.at("sql_objects"), commit.names);
  return commit;
}

Commit decode_stored_commit(const ObjectStore& store, const Record& record, Version version) {
  return decode_record(store, record, version, [&] { return decode_commit(record); });
}

LakeState apply_commit(const Record& record, const Commit& commit, const LakeState& parent) {
  LakeState lake = parent;
  decode_lake(record, lake);
  if (commit.fence) lake.fence = lake.version;
  if (commit.branch.empty()) return lake;
  Ref& branch = lake.refs.at(commit.branch);
  Snapshot head = *branch.head;
  decode_relations(record.metadata, commit, TableDecoder(record), head);
  head.branch = branch.id;
  head.version = head.included[branch.id] = lake.version;
  branch.head = std::make_shared<const Snapshot>(std::move(head));
  return lake;
}

Json encode_checkpoint(const LakeState& lake) {
  Json json = encode_heading(lake.version, lake.time, lake.next_row_id);
  json["retained_from"] = lake.retained_from;
  json["collected_before"] = lake.collected_before;
  json["fence"] = lake.fence;
  for (const auto& [name, ref] : lake.refs) json["refs"][name] = encode_ref(ref);
  if (lake.floor != 0) json["floor"] = lake.floor;
  if (lake.retention) json["retain"] = encode_retention(lake.retention);
  list_features(json);
  return json;
}

LakeState decode_checkpoint(const Record& record) {
  LakeState lake;
  decode_lake(record, lake);
  lake.fence = record.metadata.at("fence");
  return lake;
}

}  // namespace lakelet
