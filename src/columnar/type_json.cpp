#include "columnar/type_json.h"

#include <duckdb/common/types/geometry_crs.hpp>

#include "lakelet/error.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

constexpr std::pair<std::string_view, Id> plain_types[] = {
    {"boolean", Id::BOOLEAN},
    {"tinyint", Id::TINYINT},
    {"smallint", Id::SMALLINT},
    {"integer", Id::INTEGER},
    {"bigint", Id::BIGINT},
    {"hugeint", Id::HUGEINT},
    {"utinyint", Id::UTINYINT},
    {"usmallint", Id::USMALLINT},
    {"uinteger", Id::UINTEGER},
    {"ubigint", Id::UBIGINT},
    {"uhugeint", Id::UHUGEINT},
    {"bignum", Id::BIGNUM},
    {"float", Id::FLOAT},
    {"double", Id::DOUBLE},
    {"varchar", Id::VARCHAR},
    {"blob", Id::BLOB},
    {"bit", Id::BIT},
    {"uuid", Id::UUID},
    {"date", Id::DATE},
    {"time", Id::TIME},
    {"time_ns", Id::TIME_NS},
    {"timetz", Id::TIME_TZ},
    {"timestamp", Id::TIMESTAMP},
    {"timestamp_s", Id::TIMESTAMP_SEC},
    {"timestamp_ms", Id::TIMESTAMP_MS},
    {"timestamp_ns", Id::TIMESTAMP_NS},
    {"timestamptz", Id::TIMESTAMP_TZ},
    {"interval", Id::INTERVAL},
    {"geometry", Id::GEOMETRY},
};

Json members_to_json(const StructMembers& members) {
  Json json = Json::array();
  for (const auto& [name, type] : members) json.push_back({{"name", name}, {"type", type_to_json(type)}});
  return json;
}

StructMembers members_from_json(const Json& json) {
  StructMembers members;
  for (const Json& member : json) members.emplace_back(member.at("name"), type_from_json(member.at("type")));
  return members;
}

Json labels_to_json(const LogicalType& type) {
  Json json = Json::array();
  for (idx_t i = 0; i < duckdb::EnumType::GetSize(type); ++i) {
    json.push_back(duckdb::EnumType::GetString(type, i).GetString());
  }
  return json;
}

LogicalType enum_from_json(const Json& json) {
  Vector labels(LogicalType::VARCHAR, json.size());
  for (idx_t i = 0; i < json.size(); ++i) labels.SetValue(i, duckdb::Value(json[i].get<std::string>()));
  return LogicalType::ENUM(labels, json.size());
}

}  // namespace

Json type_to_json(const LogicalType& type) {
  if (type.IsJSONType()) return "json";
  switch (type.id()) {
    case Id::DECIMAL:
      return {{"decimal", DecimalType::GetWidth(type)}, {"scale", DecimalType::GetScale(type)}};
    case Id::ENUM:
      return {{"enum", labels_to_json(type)}};
    case Id::LIST:
      return {{"list", type_to_json(ListType::GetChildType(type))}};
    case Id::ARRAY:
      return {{"array", type_to_json(duckdb::ArrayType::GetChildType(type))},
              {"size", duckdb::ArrayType::GetSize(type)}};
    case Id::MAP:
      return {{"map", type_to_json(duckdb::MapType::KeyType(type))},
              {"value", type_to_json(duckdb::MapType::ValueType(type))}};
    case Id::STRUCT:
      return {{"struct", members_to_json(StructType::GetChildTypes(type))}};
    case Id::UNION:
      return {{"union", members_to_json(duckdb::UnionType::CopyMemberTypes(type))}};
    case Id::VARIANT:
      return "variant";
    case Id::VARCHAR:
      if (duckdb::StringType::GetCollation(type).empty()) break;
      return {{"collation", duckdb::StringType::GetCollation(type)}};
    case Id::GEOMETRY:
      if (!duckdb::GeoType::HasCRS(type)) break;
      return {{"geometry", duckdb::GeoType::GetCRS(type).GetDefinition()}};
    default:
      break;
  }
  for (const auto& [name, id] : plain_types) {
    if (id == type.id()) return name;
  }
  throw UnsupportedError(fmt::format("a column cannot have the type {}", type.ToString()), "cast it to another type");
}

LogicalType type_from_json(const Json& json) {
  if (json.is_string()) {
    const auto& text = json.get_ref<const std::string&>();
    if (text == "json") return LogicalType::JSON();
    if (text == "variant") return LogicalType::VARIANT();
    for (const auto& [name, id] : plain_types) {
      if (name == text) return id;
    }
  }
  if (json.contains("decimal")) return LogicalType::DECIMAL(json.at("decimal"), json.at("scale"));
  if (json.contains("enum")) return enum_from_json(json.at("enum"));
  if (json.contains("list")) return LogicalType::LIST(type_from_json(json.at("list")));
  if (json.contains("array")) return LogicalType::ARRAY(type_from_json(json.at("array")), json.at("size").get<idx_t>());
  if (json.contains("map")) return LogicalType::MAP(type_from_json(json.at("map")), type_from_json(json.at("value")));
  if (json.contains("struct")) return LogicalType::STRUCT(members_from_json(json.at("struct")));
  if (json.contains("union")) return LogicalType::UNION(members_from_json(json.at("union")));
  if (json.contains("collation")) return LogicalType::VARCHAR_COLLATION(json.at("collation"));
  if (json.contains("geometry")) return LogicalType::GEOMETRY(json.at("geometry").get<std::string>());
  throw UnsupportedError(fmt::format("the lake has a column of the unknown type {}", json.dump()), "upgrade Lakelet");
}

bool same_type(const LogicalType& a, const LogicalType& b) { return type_to_json(a) == type_to_json(b); }

}  // namespace lakelet
