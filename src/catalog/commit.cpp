#include "catalog/commit.h"

#include "catalog/choice_json.h"
#include "catalog/table_json.h"

namespace lakelet {
namespace {

constexpr std::array stabilities{"inputs_only", "time", "unrepeatable"};

Json encode_time(Timestamp time) { return time.time_since_epoch().count(); }
Timestamp decode_time(const Json& json) { return Timestamp(std::chrono::microseconds(json.get<std::int64_t>())); }

Json encode_definition(const ViewDefinition& definition) {
  Json json{{"query", definition.settings.query},
            {"refresh", to_string(definition.settings.refresh)},
            {"time_zone", definition.settings.time_zone},
            {"from_project", definition.settings.from_project},
            {"stability", choice_to_json(definition.stability, stabilities)},
            {"engine", definition.engine},
            {"full_reason", definition.full_reason},
            {"inputs", Json::array()}};
  if (definition.plan) json["plan"] = TableEncoder::checked(*definition.plan);
  for (const ViewInput& input : definition.inputs) {
    json["inputs"].push_back(
        {{"name", input.name}, {"table_id", input.table_id}, {"fields", input.fields}, {"rows", input.planned_rows}});
  }
  return json;
}

std::shared_ptr<const ViewDefinition> decode_definition(const Json& json, const TableDecoder& decoder) {
  ViewDefinition definition;
  definition.settings = {json.at("query"), parse_refresh_policy(json.at("refresh")), json.at("time_zone"),
                         json.at("from_project")};
  definition.stability = choice_from_json<Stability>(json.at("stability"), stabilities);
  definition.engine = json.at("engine");
  definition.full_reason = json.at("full_reason");
  if (json.contains("plan")) definition.plan = decoder.checked(json.at("plan"));
  for (const Json& input : json.at("inputs")) {
    definition.inputs.push_back({input.at("name"), input.at("table_id"), input.at("fields"), input.at("rows")});
  }
  return std::make_shared<const ViewDefinition>(std::move(definition));
}

Index earlier_state(const View* previous, std::size_t number) {
  return previous != nullptr && number < previous->state.size() ? previous->state[number] : Index();
}

Json encode_view(const View& view, const View* previous, const TableEncoder& encoder) {
  Json json = Json::object();
  if (previous == nullptr || previous->definition != view.definition) {
    json["definition"] = encode_definition(*view.definition);
  }
  json["time"] = encode_time(view.refreshed_at);
  Json& versions = json["versions"] = Json::array();
  for (const ReadPosition& position : view.positions) versions.push_back(encoder.version(position.version));
  Json& state = json["state"] = Json::array();
  for (const Index& index : view.state) state.push_back(encoder.index(index, earlier_state(previous, state.size())));
  return json;
}

std::shared_ptr<const View> decode_view(const Json& json, const View* previous, const TableDecoder& decoder) {
  View view;
  view.definition = json.contains("definition") || previous == nullptr
                        ? decode_definition(json.at("definition"), decoder)
                        : previous->definition;
  view.refreshed_at = decode_time(json.at("time"));
  for (const Json& version : json.at("versions")) view.positions.push_back({version});
  for (const Json& index : json.at("state")) {
    view.state.push_back(decoder.index(index, earlier_state(previous, view.state.size())));
  }
  return std::make_shared<const View>(std::move(view));
}

Json encode_relation(const Relation& relation, const Relation* previous, const TableEncoder& encoder) {
  const Relation none;
  const Relation& old = previous != nullptr ? *previous : none;
  Json json = Json::object();
  json["version"] = encoder.version(relation.version);
  if (relation.table != old.table) json["table"] = encoder.table(*relation.table, old.table.get());
  if (relation.view) json["view"] = encode_view(*relation.view, old.view.get(), encoder);
  if (const Source* source = relation.source.get()) {
    json["source"] = {{"kind", source->kind},
                      {"settings", source->settings},
                      {"from_project", source->from_project},
                      {"position", encoder.index(source->position, old.source ? old.source->position : Index())}};
  }
  return json;
}

Relation decode_relation(const std::string& name, const Json& json, const Relation* previous, const Commit& commit,
                         const TableDecoder& decoder) {
  const Relation none;
  const Relation& old = previous != nullptr ? *previous : none;
  Relation relation{.name = name, .table = old.table, .version = json.at("version")};
  if (json.contains("table") || !old.table) {
    TableVersion table = decoder.table(json.at("table"), old.table.get());
    if (const auto step = commit.tables.find(table.id); step != commit.tables.end()) {
      for (const ChangePtr& change : step->second.changes) apply_change(*change, table);
    }
    relation.table = std::make_shared<const TableVersion>(std::move(table));
  }
  if (json.contains("view")) relation.view = decode_view(json.at("view"), old.view.get(), decoder);
  if (const auto source = json.find("source"); source != json.end()) {
    relation.source = std::make_shared<const Source>(
        Source{source->at("kind"), source->at("settings"), source->at("from_project"),
               decoder.index(source->at("position"), old.source ? old.source->position : Index())});
  }
  return relation;
}

/// The fields that a commit shares with a branch in a checkpoint.
Snapshot decode_snapshot(const Json& json, const Commit& commit, const Snapshot& parent, const TableDecoder& decoder) {
  Snapshot snapshot = parent;
  snapshot.version = json.at("version");
  snapshot.time = decode_time(json.at("time"));
  snapshot.next_row_id = json.at("next_row_id");
  if (json.contains("schemas")) json.at("schemas").get_to(snapshot.schemas);
  for (const auto& [name, relation] : json.at("relations").items()) {
    snapshot.relations.erase(name);
    if (relation.is_null()) continue;
    snapshot.relations.emplace(name, decode_relation(name, relation, parent.find(name), commit, decoder));
  }
  return snapshot;
}

Json encode_heading(Version version, Timestamp time, RowId next_row_id) {
  Json json = Json::object();
  json["version"] = version;
  json["time"] = encode_time(time);
  json["next_row_id"] = next_row_id;
  json["relations"] = Json::object();
  return json;
}

}  // namespace

Json encode_commit(const Proposal& proposal, const Snapshot& parent) {
  const TableEncoder encoder(parent.version + 1, parent.next_row_id);
  Json json = encode_heading(parent.version + 1, proposal.time, parent.next_row_id + proposal.row_ids);
  json["branch"] = main_branch;
  json["parent"] = parent.version;
  json["operation"] = proposal.operation;
  if (proposal.schemas != parent.schemas) json["schemas"] = proposal.schemas;
  for (const auto& [name, relation, changes] : proposal.updates) {
    Json& item = json["relations"][name];
    if (!relation) continue;
    const Relation* previous = parent.find(name);
    item = encode_relation(*relation, previous, encoder);
    if (!item.contains("table")) continue;
    item["previous"] = previous != nullptr && previous->table->id == relation->table->id ? previous->table->version : 0;
    Json& encoded = item["changes"] = Json::array();
    for (const ChangePtr& change : changes) encoded.push_back(encoder.change(*change));
  }
  return json;
}

Json encode_first_commit(Timestamp time) {
  Json json = encode_heading(0, time, 0);
  json["branch"] = main_branch;
  json["operation"] = "create lake";
  return json;
}

Commit decode_commit(const Record& record) {
  if (record.metadata.at("branch") != main_branch) {
    throw UnsupportedError("the lake has branches, which this release does not know", "upgrade Lakelet");
  }
  const TableDecoder decoder(record);
  Commit commit{decode_time(record.metadata.at("time")), {}};
  for (const Json& relation : record.metadata.at("relations")) {
    if (!relation.contains("table")) continue;
    Commit::TableStep& step = commit.tables[relation.at("table").at("id")];
    step.previous = relation.at("previous");
    for (const Json& change : relation.at("changes")) {
      step.changes.push_back(std::make_shared<const Change>(decoder.change(change)));
    }
  }
  return commit;
}

Snapshot apply_commit(const Record& record, const Commit& commit, const Snapshot& parent) {
  return decode_snapshot(record.metadata, commit, parent, TableDecoder(record));
}

Json encode_checkpoint(const Snapshot& snapshot) {
  const TableEncoder encoder(snapshot.version, snapshot.next_row_id);
  Json branch = encode_heading(snapshot.version, snapshot.time, snapshot.next_row_id);
  branch["schemas"] = snapshot.schemas;
  for (const auto& [name, relation] : snapshot.relations) {
    branch["relations"][name] = encode_relation(relation, nullptr, encoder);
  }
  Json json{{"version", snapshot.version}};
  json["branches"][main_branch] = std::move(branch);
  return json;
}

Snapshot decode_checkpoint(const Record& record) {
  return decode_snapshot(record.metadata.at("branches").at(main_branch), {}, {}, TableDecoder(record));
}

}  // namespace lakelet
