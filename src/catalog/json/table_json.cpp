#include "catalog/json/table_json.h"

#include "base/choice_json.h"
#include "columnar/type_json.h"

namespace lakelet {
namespace {

constexpr std::array key_kinds{"none", "primary", "row", "unchecked"};
constexpr std::array table_kinds{"plain", "append", "merge"};
constexpr std::array formats{"packed", "parquet"};

template <class Item, class Encode>
Json encode_list(const std::vector<Item>& items, const std::vector<Item>& previous, Encode encode) {
  Json json = Json::array();
  auto next_old = previous.begin();
  for (auto item = items.begin(); item != items.end();) {
    // Kept items stay in order, so the search goes on from the last one found.
    const auto old = std::find(next_old, previous.end(), *item);
    if (old == previous.end()) {
      json.push_back(encode(**item++));
      continue;
    }
    std::tie(item, next_old) = std::mismatch(item, items.end(), old, previous.end());
    json.push_back({old - previous.begin(), next_old - old});
  }
  return json;
}

template <class Item, class Decode>
std::vector<Item> decode_list(const Json& json, const std::vector<Item>& previous, Decode decode) {
  std::vector<Item> items;
  for (const Json& item : json) {
    if (item.is_object()) {
      items.push_back(decode(item));
      continue;
    }
    const auto first = item.at(0).get<std::size_t>();
    for (std::size_t i = 0; i < item.at(1).get<std::size_t>(); ++i) items.push_back(previous.at(first + i));
  }
  return items;
}

Json encode_schema(const Schema& schema) {
  Json fields = Json::array();
  for (const Field& field : schema.fields) {
    Json json{{"id", field.id}, {"name", field.name}, {"type", type_to_json(field.type)}, {"nullable", field.nullable}};
    if (!field.default_sql.empty()) json["default"] = field.default_sql;
    const Inference& inference = field.inference;
    if (!inference.untyped.empty()) json["untyped"] = inference.untyped;
    if (inference.has_open_scale) json["open_scale"] = true;
    if (!inference.decimal_marks.empty()) json["decimal_marks"] = inference.decimal_marks;
    fields.push_back(std::move(json));
  }
  Json json{{"fields", std::move(fields)},
            {"key", choice_to_json(schema.key_kind, key_kinds)},
            {"pk", schema.pk},
            {"next_field_id", schema.next_field_id}};
  const Layout& layout = schema.layout;
  if (!layout.partition_by.empty()) json["partition_by"] = layout.partition_by;
  if (!layout.cluster_by.empty()) json["cluster_by"] = layout.cluster_by;
  if (!layout.interleave) json["interleave"] = false;
  if (layout.cluster_bits != 0) json["cluster_bits"] = layout.cluster_bits;
  for (const auto& [sql, read] : schema.checks) json["checks"].push_back({{"sql", sql}, {"fields", read}});
  for (const auto& [name, key, is_unique] : schema.indexes)
    json["indexes"].push_back({{"name", name}, {"fields", key}, {"unique", is_unique}});
  return json;
}

SchemaPtr decode_schema(const Json& json) {
  Schema schema{{}, choice_from_json<KeyKind>(json.at("key"), key_kinds), json.at("pk"), json.at("next_field_id")};
  for (const Json& field : json.at("fields")) {
    Inference inference{field.value("untyped", std::set<std::string>()), field.value("open_scale", false),
                        field.value("decimal_marks", "")};
    schema.fields.push_back({field.at("id"), field.at("name"), type_from_json(field.at("type")), field.at("nullable"),
                             field.value("default", ""), std::move(inference)});
  }
  schema.layout = {json.value("partition_by", FieldIds()), json.value("cluster_by", FieldIds()),
                   json.value("interleave", true), json.value("cluster_bits", 0U)};
  for (const Json& check : json.value("checks", Json::array())) {
    for (const FieldId id : schema.checks.emplace_back(CheckConstraint{check.at("sql"), check.at("fields")}).fields) {
      if (schema.find(id) == nullptr) throw std::invalid_argument("a check reads a field that its table lacks");
    }
  }
  for (const Json& index : json.value("indexes", Json::array())) {
    const FieldIds key = index.at("fields");
    if (key.empty() || !std::ranges::all_of(key, [&](FieldId id) { return schema.find(id); }))
      throw std::invalid_argument("an index is on fields that its table lacks");
    schema.indexes.push_back({index.at("name"), key, index.at("unique")});
  }
  return std::make_shared<const Schema>(std::move(schema));
}

void encode_mark(const std::optional<RunMark>& mark, Json& holder) {
  if (!mark) return;
  Json& json = holder["mark"] = {{"kind", choice_to_json(mark->kind, table_kinds)}, {"f", encode_time(mark->f)}};
  if (mark->retained_from) json["retained_from"] = encode_time(*mark->retained_from);
  if (mark->retained_runs) json["retained_runs"] = *mark->retained_runs;
  if (mark->skipped) json["skipped"] = true;
}

Index earlier_runs(const TableVersion& table, const FieldIds& key) {
  const auto found = table.indexes.find(key);
  return found == table.indexes.end() ? Index() : found->second;
}

FragmentId decode_id(const Json& json) { return {json.at(0), json.at(1)}; }

/// The items of a list that is left out when it is empty.
const Json& items_of(const Json& json, const char* name) {
  static const Json none = Json::array();
  const auto found = json.find(name);
  return found == json.end() ? none : *found;
}

}  // namespace

Json encode_time(Timestamp time) { return time.time_since_epoch().count(); }

Timestamp decode_time(const Json& json) { return Timestamp(std::chrono::microseconds(json.get<std::int64_t>())); }

std::optional<RunMark> decode_mark(const Json& holder) {
  const auto json = holder.find("mark");
  if (json == holder.end()) return std::nullopt;
  RunMark mark{choice_from_json<TableKind>(json->at("kind"), table_kinds), decode_time(json->at("f"))};
  if (json->contains("retained_from")) mark.retained_from = decode_time(json->at("retained_from"));
  if (json->contains("retained_runs")) mark.retained_runs = json->at("retained_runs").get<std::uint64_t>();
  mark.skipped = json->value("skipped", false);
  return mark;
}

Json TableEncoder::extent(const Extent& extent) const {
  const Extent placed = payload_.add(extent);
  return {placed.key, placed.offset, placed.size_bytes};
}

Json TableEncoder::checked(const CheckedExtent& checked) const {
  Json json = extent(checked.extent);
  json.push_back(checked.checksum);
  return json;
}

TableDecoder::TableDecoder(const Record& record)
    : locate_([&record](const Extent& extent) {
        return extent.key.empty() ? Extent{record.key, record.payload_offset + extent.offset, extent.size_bytes}
                                  : extent;
      }) {}

Extent TableDecoder::extent(const Json& json) const { return locate_({json.at(0), json.at(1), json.at(2)}); }

CheckedExtent TableDecoder::checked(const Json& json) const { return {extent(json), json.at(3)}; }

Json TableEncoder::run(const Run& run) const {
  Json segments = Json::array();
  for (Segment segment : run.segments) {
    segment.resolve_row_ids(row_id_base_);
    Json json = Json::object();
    json["at"] = extent(segment.extent);
    json["root"] = {segment.root.offset, segment.root.size_bytes, segment.root.checksum, segment.height};
    json["entries"] = segment.entries;
    if (segment.retractions != 0) json["retractions"] = segment.retractions;
    if (segment.probed_values != 0) json["probed"] = segment.probed_values;
    if (segment.filters_prefixes) json["prefixes"] = true;
    const BlockPointer& filter = segment.filter;
    if (filter.size_bytes != 0) json["filter"] = {filter.offset, filter.size_bytes, filter.checksum};
    if (segment.row_id_base) json["row_id_base"] = *segment.row_id_base;
    if (!segment.floor.empty()) json["floor"] = to_hex(segment.floor);
    segments.push_back(std::move(json));
  }
  Json json = Json::object();
  json["segments"] = std::move(segments);
  if (run.merging != 0) json["merging"] = run.merging;
  return json;
}

RunPtr TableDecoder::run(const Json& json) const {
  Run run{{}, json.value("merging", 0U)};
  for (const Json& item : json.at("segments")) {
    const Json& root = item.at("root");
    Segment& segment = run.segments.emplace_back();
    segment.extent = extent(item.at("at"));
    segment.root = {root.at(0), root.at(1), root.at(2)};
    segment.height = root.at(3);
    segment.entries = item.at("entries");
    segment.retractions = item.value("retractions", std::uint64_t{0});
    segment.probed_values = item.value("probed", 0U);
    segment.filters_prefixes = item.value("prefixes", false);
    if (const auto filter = item.find("filter"); filter != item.end()) {
      segment.filter = {filter->at(0), filter->at(1), filter->at(2)};
    }
    segment.floor = from_hex(item.value("floor", ""));
    if (item.contains("row_id_base")) segment.row_id_base = item.at("row_id_base").get<RowId>();
    if (!segment.is_plausible()) throw std::invalid_argument("it has a run that cannot exist");
  }
  return std::make_shared<const Run>(std::move(run));
}

Json TableEncoder::index(const Index& index, const Index& previous) const {
  return encode_list(index, previous, [&](const Run& item) { return run(item); });
}

Index TableDecoder::index(const Json& json, const Index& previous) const {
  return decode_list(json, previous, [&](const Json& item) { return run(item); });
}

Json TableEncoder::id(const FragmentId& id) const {
  return {resolve_row_id(id.first_row_id, row_id_base_), id.checksum};
}

Json TableEncoder::added_columns(const AddedColumns& columns) const {
  return {{"fields", columns.fields}, {"file", fragment(*columns.file)}};
}

AddedColumns TableDecoder::added_columns(const Json& json) const {
  return {json.at("fields"), fragment(json.at("file"))};
}

Json TableEncoder::fragment(const Fragment& fragment) const {
  Json json = Json::object();
  json["format"] = choice_to_json(fragment.format, formats);
  json["at"] = extent(fragment.file.data);
  json["checksums"] = checked(fragment.file.checksums);
  json["rows"] = fragment.rows;
  json["row_ids"] = {resolve_row_id(fragment.first_row_id, row_id_base_),
                     resolve_row_id(fragment.last_row_id, row_id_base_)};
  if (fragment.row_id_base) json["row_id_base"] = resolve_row_id(*fragment.row_id_base, row_id_base_);
  for (const auto& [field, statistics] : fragment.statistics) {
    json["statistics"].push_back({field, statistics.nulls, to_hex(statistics.min), to_hex(statistics.max)});
  }
  if (fragment.row_id_sets) json["row_id_sets"] = checked(*fragment.row_id_sets);
  if (!fragment.ids_ascend) json["ids_ascend"] = false;
  for (const auto& [field, value] : fragment.partition) json["partition"].push_back({field, to_hex(value)});
  if (!fragment.adopted.empty()) json["adopted"] = fragment.adopted;
  for (const AddedColumns& columns : fragment.added_columns) json["added_columns"].push_back(added_columns(columns));
  if (fragment.written_fields != 0) json["written_fields"] = fragment.written_fields;
  if (fragment.clustered) json["clustered"] = true;
  return json;
}

FragmentPtr TableDecoder::fragment(const Json& json) const {
  Fragment fragment;
  fragment.format = choice_from_json<FragmentFormat>(json.at("format"), formats);
  fragment.file = {extent(json.at("at")), checked(json.at("checksums"))};
  fragment.rows = json.at("rows");
  fragment.first_row_id = json.at("row_ids").at(0);
  fragment.last_row_id = json.at("row_ids").at(1);
  if (json.contains("row_id_base")) fragment.row_id_base = json.at("row_id_base").get<RowId>();
  for (const Json& item : items_of(json, "statistics")) {
    fragment.statistics[item.at(0)] = {item.at(1), from_hex(item.at(2).get<std::string>()),
                                       from_hex(item.at(3).get<std::string>())};
  }
  if (json.contains("row_id_sets")) fragment.row_id_sets = checked(json.at("row_id_sets"));
  fragment.ids_ascend = json.value("ids_ascend", true);
  for (const Json& item : items_of(json, "partition"))
    fragment.partition[item.at(0)] = from_hex(item.at(1).get<std::string>());
  items_of(json, "adopted").get_to(fragment.adopted);
  for (const Json& item : items_of(json, "added_columns")) fragment.added_columns.push_back(added_columns(item));
  fragment.written_fields = json.value("written_fields", Checksum{0});
  fragment.clustered = json.value("clustered", false);
  return std::make_shared<const Fragment>(std::move(fragment));
}

Json TableEncoder::fragments(const Fragments& fragments, const Fragments& previous) const {
  return encode_list(fragments, previous, [&](const Fragment& item) { return fragment(item); });
}

Fragments TableDecoder::fragments(const Json& json, const Fragments& previous) const {
  return decode_list(json, previous, [&](const Json& item) { return fragment(item); });
}

Json TableEncoder::change(const Change& change) const {
  Json json = Json::object();
  if (change.replacement) json["replacement"] = table(*change.replacement, nullptr);
  if (change.schema) json["schema"] = encode_schema(*change.schema);
  for (const auto& [target, columns] : change.added_columns) {
    json["added_columns"].emplace_back(added_columns(columns))["fragment"] = id(target);
  }
  for (const FragmentId& dropped : change.dropped) json["dropped"].push_back(id(dropped));
  if (!change.patched_fields.empty()) json["patched_fields"] = change.patched_fields;
  json["added"] = fragments(change.added, {});
  json["deleted"] = change.deleted;
  json["patched"] = change.patched;
  if (change.edits) json["edits"] = run(*change.edits);
  if (change.keys) json["keys"] = run(*change.keys);
  for (const auto& [key, added] : change.indexes)
    json["indexes"].push_back({{"fields", key}, {"run", added ? run(*added) : Json()}});
  if (change.images) {
    Json& images = json["images"];
    images["fields"] = change.images->fields;
    images["before"] = fragments(change.images->before, {});
    images["after"] = fragments(change.images->after, {});
  }
  encode_mark(change.mark, json);
  if (change.is_retention) json["is_retention"] = true;
  return json;
}

Change TableDecoder::change(const Json& json) const {
  Change change;
  if (json.contains("replacement")) {
    change.replacement = std::make_shared<const TableVersion>(table(json.at("replacement"), nullptr));
  }
  if (json.contains("schema")) change.schema = decode_schema(json.at("schema"));
  for (const Json& item : items_of(json, "added_columns")) {
    change.added_columns.emplace(decode_id(item.at("fragment")), added_columns(item));
  }
  for (const Json& item : items_of(json, "dropped")) change.dropped.push_back(decode_id(item));
  items_of(json, "patched_fields").get_to(change.patched_fields);
  change.added = fragments(json.at("added"), {});
  change.deleted = json.at("deleted");
  change.patched = json.at("patched");
  if (json.contains("edits")) change.edits = run(json.at("edits"));
  if (json.contains("keys")) change.keys = run(json.at("keys"));
  for (const Json& item : items_of(json, "indexes"))
    change.indexes[item.at("fields")] = item.at("run").is_null() ? nullptr : run(item.at("run"));
  if (const auto images = json.find("images"); images != json.end()) {
    change.images = {images->at("fields"), fragments(images->at("before"), {}), fragments(images->at("after"), {})};
  }
  change.mark = decode_mark(json);
  change.is_retention = json.value("is_retention", false);
  return change;
}

Json TableEncoder::table(const TableVersion& table, const TableVersion* previous) const {
  const TableVersion none;
  const TableVersion& old = previous != nullptr && previous->id == table.id ? *previous : none;
  Json json = Json::object();
  json["id"] = table.id;
  json["version"] = version(table.version);
  json["changed"] = version(table.changed);
  if (table.schema != old.schema) json["schema"] = encode_schema(*table.schema);
  json["fragments"] = fragments(table.fragments, old.fragments);
  json["edits"] = index(table.edits, old.edits);
  json["keys"] = index(table.keys, old.keys);
  for (const auto& [key, runs] : table.indexes)
    json["indexes"].push_back({{"fields", key}, {"runs", index(runs, earlier_runs(old, key))}});
  json["rows"] = table.row_count;
  json["edited_rows"] = table.edited_rows;
  encode_mark(table.mark, json);
  return json;
}

TableVersion TableDecoder::table(const Json& json, const TableVersion* previous) const {
  const TableVersion none;
  const TableVersion& old = previous != nullptr && json.at("id") == previous->id ? *previous : none;
  TableVersion table{.id = json.at("id"),
                     .version = json.at("version"),
                     .changed = json.at("changed"),
                     .schema = json.contains("schema") || !old.schema ? decode_schema(json.at("schema")) : old.schema,
                     .fragments = fragments(json.at("fragments"), old.fragments),
                     .edits = index(json.at("edits"), old.edits),
                     .keys = index(json.at("keys"), old.keys),
                     .row_count = json.at("rows"),
                     .edited_rows = json.at("edited_rows"),
                     .mark = decode_mark(json)};
  for (const Json& item : items_of(json, "indexes")) {
    const FieldIds key = item.at("fields");
    if (std::ranges::count(table.schema->indexes, key, &IndexDefinition::fields) == 0)
      throw std::invalid_argument("a table has runs of an index that it does not declare");
    table.indexes[key] = index(item.at("runs"), earlier_runs(old, key));
  }
  return table;
}

}  // namespace lakelet
