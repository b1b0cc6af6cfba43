#include "catalog/json/records_json.h"

#include "catalog/json/table_json.h"
#include "catalog/sql_object.h"
#include "columnar/type_json.h"

namespace lakelet {
namespace {

Json encode_positions(const TablePositions& positions, const CommitFacts& commit) {
  Json json = Json::object();
  for (const auto& [name, position] : positions) {
    const Version version = position.version == pending_version ? commit.stamp.version : position.version;
    json[name] = Json::array({position.table_id, version});
  }
  return json;
}

TablePositions decode_positions(const Json& json) {
  TablePositions positions;
  for (const auto& [name, item] : json.items()) positions[name] = {item.at(0), item.at(1)};
  return positions;
}

Json encode_step(const StepRecord& step, const CommitFacts& commit) {
  const CommitId& stamp = step.commit.version == pending_version ? commit.stamp : step.commit;
  Json json{{"f", encode_time(step.f)},
            {"read_before", encode_positions(step.read_before, commit)},
            {"read", encode_positions(step.read, commit)},
            {"written", Json::object()},
            {"code", step.code},
            {"inputs", encode_positions(step.inputs, commit)},
            {"outputs", step.outputs},
            {"commit", {stamp.branch, stamp.version}}};
  if (step.previous_f) json["previous_f"] = encode_time(*step.previous_f);
  for (const auto& [table_id, output] : step.written) {
    const bool is_new = output.after == pending_version;
    json["written"][table_id] = {{"before", output.before},
                                 {"after", is_new ? commit.stamp.version : output.after},
                                 {"row_ids", is_new ? commit.row_ids : output.row_ids},
                                 {"effects", output.effects}};
  }
  return json;
}

std::shared_ptr<const StepRecord> decode_step(const Json& json) {
  StepRecord step{.f = decode_time(json.at("f")),
                  .read_before = decode_positions(json.at("read_before")),
                  .read = decode_positions(json.at("read")),
                  .code = json.at("code"),
                  .inputs = decode_positions(json.at("inputs")),
                  .outputs = json.at("outputs"),
                  .commit = {json.at("commit").at(0), json.at("commit").at(1)}};
  if (json.contains("previous_f")) step.previous_f = decode_time(json.at("previous_f"));
  for (const auto& [table_id, item] : json.at("written").items()) {
    step.written[table_id] = {item.at("before"), item.at("after"), item.at("row_ids"), item.at("effects")};
  }
  return std::make_shared<const StepRecord>(std::move(step));
}

Json encode_sink(const SinkRecord& sink) {
  Json json{{"view", sink.view},
            {"branch", sink.branch},
            {"kind", sink.kind},
            {"settings", sink.settings},
            {"app_id", sink.app_id},
            {"location", sink.location},
            {"keeps_retired", sink.keeps_retired},
            {"from_project", sink.from_project}};
  if (sink.floats) json["floats"] = *sink.floats;
  return json;
}

std::shared_ptr<const SinkRecord> decode_sink(const Json& json) {
  const auto floats = json.contains("floats") ? std::optional(json.at("floats").get<double>()) : std::nullopt;
  return std::make_shared<const SinkRecord>(SinkRecord{json.at("view"), json.at("branch"), json.at("kind"),
                                                       json.at("settings"), json.at("app_id"), json.at("location"),
                                                       floats, json.at("keeps_retired"), json.at("from_project")});
}

std::shared_ptr<const StreamRecord> decode_stream(const Json& json) {
  return std::make_shared<const StreamRecord>(StreamRecord{json.at("last_batch")});
}

Json encode_object(const SqlObject& object) {
  const auto& [created, changed] = object.origin;
  Json json{{"meaning", object.meaning},
            {"origin", {created.branch, created.version, changed.branch, changed.version}}};
  if (object.kind == ObjectKind::type) {
    json["type"] = type_to_json(object.type);
  } else {
    json["text"] = object.sql;
  }
  if (!object.column_names.empty()) json["columns"] = object.column_names;
  if (!object.named.qualified.empty()) json["qualified"] = object.named.qualified;
  if (!object.named.unqualified.empty()) json["unqualified"] = object.named.unqualified;
  if (object.named.reads_history) json["reads_history"] = true;
  if (object.from_project) json["from_project"] = true;
  if (object.keeps_origin) json["keeps_origin"] = true;
  return json;
}

ObjectPtr decode_object(const std::string& key, const Json& json) {
  using Texts = std::vector<std::string>;
  SqlObject object;
  std::tie(object.kind, object.name) = split_key(key);
  if (object.kind == ObjectKind::type) {
    object.type = type_from_json(json.at("type"));
  } else {
    object.sql = json.at("text");
  }
  object.meaning = json.at("meaning");
  const Json& origin = json.at("origin");
  object.origin = {{origin.at(0), origin.at(1)}, {origin.at(2), origin.at(3)}};
  object.column_names = json.value("columns", Texts());
  for (const std::string& named : json.value("qualified", Texts())) object.named.add(named, true);
  for (const std::string& named : json.value("unqualified", Texts())) object.named.add(named, false);
  if (object.kind == ObjectKind::plain_view) object.named.schema = QualifiedName::parse(object.name).schema;
  object.named.reads_history = json.value("reads_history", false);
  object.from_project = json.value("from_project", false);
  object.keeps_origin = json.value("keeps_origin", false);
  return std::make_shared<const SqlObject>(std::move(object));
}

template <class Record>
Records<Record> decode_all(const Json& json, const char* field, std::shared_ptr<const Record> (*decode)(const Json&)) {
  Records<Record> records;
  if (!json.contains(field)) return records;
  for (const auto& [name, item] : json.at(field).items()) records[name] = item.is_null() ? nullptr : decode(item);
  return records;
}

}  // namespace

void encode_records(const PipelineRecords& records, const CommitFacts& commit, Json& json) {
  for (const auto& [name, step] : records.steps) json["steps"][name] = step ? encode_step(*step, commit) : Json();
  for (const auto& [name, sink] : records.sinks) json["sinks"][name] = sink ? encode_sink(*sink) : Json();
  for (const auto& [name, stream] : records.streams)
    json["streams"][name] = stream ? Json{{"last_batch", stream->last_batch}} : Json();
  for (const auto& [key, object] : records.objects) json["sql_objects"][key] = object ? encode_object(*object) : Json();
}

PipelineRecords decode_records(const Json& json) {
  PipelineRecords records{decode_all(json, "steps", decode_step), decode_all(json, "sinks", decode_sink),
                          decode_all(json, "streams", decode_stream)};
  if (!json.contains("sql_objects")) return records;
  for (const auto& [key, item] : json.at("sql_objects").items())
    records.objects[key] = item.is_null() ? nullptr : decode_object(key, item);
  return records;
}

}  // namespace lakelet
