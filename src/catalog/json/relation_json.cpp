#include "catalog/json/relation_json.h"

#include "base/choice_json.h"

namespace lakelet {
namespace {

constexpr std::array stabilities{"inputs_only", "time", "unrepeatable"};
constexpr std::array failure_actions{"error", "warn"};

Index earlier_state(const View* previous, std::size_t number) {
  return previous != nullptr && number < previous->state.size() ? previous->state[number] : Index();
}

Json encode_costs(const ViewCosts& costs) {
  Json json{{"build", {costs.build_microseconds, costs.build_rows}}};
  if (!costs.refresh_change.empty()) json["refresh"] = {costs.refresh_microseconds, costs.refresh_change};
  if (costs.losses != 0) json["losses"] = {costs.losses, costs.lost_change};
  return json;
}

ViewCosts decode_costs(const Json& json) {
  ViewCosts costs{json.at("build").at(0), json.at("build").at(1)};
  if (const auto refresh = json.find("refresh"); refresh != json.end()) {
    refresh->at(0).get_to(costs.refresh_microseconds);
    refresh->at(1).get_to(costs.refresh_change);
  }
  if (const auto losses = json.find("losses"); losses != json.end()) {
    losses->at(0).get_to(costs.losses);
    losses->at(1).get_to(costs.lost_change);
  }
  return costs;
}

Json encode_view(const View& view, const View* previous, const TableEncoder& encoder) {
  Json json = Json::object();
  if (previous == nullptr || previous->definition != view.definition) {
    json["definition"] = encode_definition(*view.definition, encoder);
  }
  json["time"] = encode_time(view.refreshed_at);
  if (!view.has_state) json["has_state"] = false;
  if (const std::optional<RefreshInfo>& refresh = view.refresh) {
    json["refresh"] = {refresh->is_full, refresh->inserted, refresh->deleted, std::llround(refresh->seconds * 1e6)};
  }
  if (view.costs != ViewCosts()) json["costs"] = encode_costs(view.costs);
  for (const auto& [state, input, key, pk, is_declared] : view.fetched) {
    Json& side = json["fetched"].emplace_back(Json::array({state, input, key, pk}));
    if (is_declared) side.push_back(true);
  }
  Json& versions = json["versions"] = Json::array();
  for (const ReadPosition& position : view.positions) versions.push_back(encoder.version(position.version));
  json["state"] = encode_view_state(view, previous, encoder);
  return json;
}

std::shared_ptr<const View> decode_view(const Json& json, const View* previous, const TableDecoder& decoder) {
  View view;
  view.definition = json.contains("definition") || previous == nullptr
                        ? decode_definition(json.at("definition"), decoder)
                        : previous->definition;
  view.refreshed_at = decode_time(json.at("time"));
  view.has_state = json.value("has_state", true);
  if (json.contains("costs")) view.costs = decode_costs(json.at("costs"));
  for (const Json& version : json.at("versions")) view.positions.push_back({version});
  for (const Json& index : json.at("state")) {
    view.state.push_back(decoder.index(index, earlier_state(previous, view.state.size())));
  }
  for (const Json& side : json.value("fetched", Json::array())) {
    const FetchedSide& read =
        view.fetched.emplace_back(FetchedSide{side.at(0), side.at(1), side.at(2), side.at(3), side.size() > 4});
    if (read.state >= view.state.size() ||
        read.input >= std::min(view.definition->inputs.size(), view.positions.size()))
      throw std::invalid_argument("a view fetches rows for a join that it lacks");
  }
  return std::make_shared<const View>(std::move(view));
}

}  // namespace

Json encode_view_state(const View& view, const View* previous, const TableEncoder& encoder) {
  Json state = Json::array();
  for (const Index& index : view.state) state.push_back(encoder.index(index, earlier_state(previous, state.size())));
  return state;
}

Json encode_definition(const ViewDefinition& definition, const TableEncoder& encoder) {
  Json json{{"query", definition.settings.query},
            {"refresh", to_string(definition.settings.refresh)},
            {"time_zone", definition.settings.time_zone},
            {"from_project", definition.settings.from_project},
            {"stability", choice_to_json(definition.stability, stabilities)},
            {"engine", definition.engine},
            {"full_reason", definition.full_reason},
            {"binding", definition.binding},
            {"inputs", Json::array()}};
  if (const auto& bound = definition.settings.arrives_within) {
    json["arrives_within"] = Json::array({bound->column, bound->delay.count()});
  }
  if (const auto& sharding = definition.settings.shard_by) {
    json["shard_by"] = sharding->key;
    json["shards"] = sharding->shards;
  }
  if (const auto& check = definition.settings.check) {
    json["check"] = {{"label", check->label},
                     {"guards", check->guards},
                     {"on_fail", choice_to_json(check->on_fail, failure_actions)},
                     {"rule", check->rule.dump()}};
  }
  if (!definition.uses.empty()) json["uses"] = definition.uses;
  if (definition.plan) json["plan"] = encoder.checked(*definition.plan);
  for (const ViewInput& input : definition.inputs) {
    json["inputs"].push_back({{"name", input.name},
                              {"table_id", input.table_id},
                              {"fields", input.fields},
                              {"rows", input.planned_rows},
                              {"columns", input.columns}});
    if (input.assumed_rows) json["inputs"].back()["assumed_rows"] = *input.assumed_rows;
  }
  return json;
}

std::shared_ptr<const ViewDefinition> decode_definition(const Json& json, const TableDecoder& decoder) {
  ViewDefinition definition;
  definition.settings = {json.at("query"), parse_refresh_policy(json.at("refresh")), json.at("time_zone"),
                         json.at("from_project")};
  if (const auto bound = json.find("arrives_within"); bound != json.end()) {
    definition.settings.arrives_within = {bound->at(0), std::chrono::microseconds(bound->at(1).get<std::int64_t>())};
  }
  if (json.contains("shard_by")) definition.settings.shard_by = {json.at("shard_by"), json.at("shards")};
  if (const auto check = json.find("check"); check != json.end()) {
    definition.settings.check = {check->at("label"), check->at("guards"),
                                 choice_from_json<OnFail>(check->at("on_fail"), failure_actions),
                                 parse_json(check->at("rule").get<std::string>(), "a check")};
    if (check->at("guards").empty() && !definition.settings.check->is_test())
      throw std::invalid_argument("a check guards nothing");
  }
  if (json.contains("uses")) json.at("uses").get_to(definition.uses);
  definition.stability = choice_from_json<Stability>(json.at("stability"), stabilities);
  definition.engine = json.at("engine");
  definition.full_reason = json.at("full_reason");
  definition.binding = json.at("binding");
  if (json.contains("plan")) definition.plan = decoder.checked(json.at("plan"));
  for (const Json& input : json.at("inputs")) {
    definition.inputs.push_back(
        {input.at("name"), input.at("table_id"), input.at("fields"), input.at("rows"), input.at("columns")});
    if (input.contains("assumed_rows"))
      definition.inputs.back().assumed_rows = input.at("assumed_rows").get<std::uint64_t>();
  }
  return std::make_shared<const ViewDefinition>(std::move(definition));
}

Json encode_relation(const Relation& relation, const Relation* previous, const TableEncoder& encoder) {
  const Relation none;
  const Relation& old = previous != nullptr ? *previous : none;
  Json json = Json::object();
  json["version"] = encoder.version(relation.version);
  const auto& [created, changed] = relation.origin;
  json["origin"] = {created.branch, created.version, changed.branch, changed.version};
  if (relation.table != old.table) json["table"] = encoder.table(*relation.table, old.table.get());
  if (relation.view) json["view"] = encode_view(*relation.view, old.view.get(), encoder);
  if (const Source* source = relation.source.get()) {
    json["source"] = {{"kind", source->kind},
                      {"settings", source->settings},
                      {"from_project", source->from_project},
                      {"position", encoder.index(source->position, old.source ? old.source->position : Index())}};
    if (const auto& outside = source->outside) {
      json["source"]["outside"] = Json::array({outside->table_id, outside->version});
      if (!outside->note.empty()) json["source"]["note"] = outside->note;
    }
  }
  return json;
}

std::optional<RefreshInfo> decode_refresh(const Json& relation) {
  if (!relation.contains("view") || !relation.at("view").contains("refresh")) return std::nullopt;
  const Json& json = relation.at("view").at("refresh");
  return RefreshInfo{
      .is_full = json.at(0), .inserted = json.at(1), .deleted = json.at(2), .seconds = json.at(3).get<double>() / 1e6};
}

Relation decode_relation(const std::string& name, const Json& json, const Relation* previous,
                         const TableDecoder& decoder) {
  const Relation none;
  const Relation& old = previous != nullptr ? *previous : none;
  Relation relation{.name = name, .table = old.table, .version = json.at("version")};
  if (json.contains("table") || !old.table) {
    relation.table = std::make_shared<const TableVersion>(decoder.table(json.at("table"), old.table.get()));
  }
  const Json& origin = json.at("origin");
  relation.origin = {{origin.at(0), origin.at(1)}, {origin.at(2), origin.at(3)}};
  if (json.contains("view")) relation.view = decode_view(json.at("view"), old.view.get(), decoder);
  if (const auto source = json.find("source"); source != json.end()) {
    Source read{source->at("kind"), source->at("settings"), source->at("from_project"),
                decoder.index(source->at("position"), old.source ? old.source->position : Index())};
    if (source->contains("outside"))
      read.outside = {source->at("outside").at(0), source->at("outside").at(1), source->value("note", "")};
    relation.source = std::make_shared<const Source>(std::move(read));
  }
  return relation;
}

}  // namespace lakelet
