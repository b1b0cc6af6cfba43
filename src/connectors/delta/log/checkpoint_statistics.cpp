#include "connectors/delta/log/checkpoint_statistics.h"

#include "connectors/delta/file_statistics.h"

namespace lakelet::delta {
namespace {

using duckdb::Value;
using Id = LogicalTypeId;

/// Adds a struct that mirrors `columns`, with their bounds or their counts of NULLs. Parquet has no empty struct.
void add_mirror(StructMembers& to, const std::string& name, const std::vector<DeltaColumn>& columns, bool is_count) {
  StructMembers members;
  for (const DeltaColumn& column : columns) {
    const Id id = column.type.id();
    if (id == Id::STRUCT) {
      add_mirror(members, column.physical_name, column.parts, is_count);
    } else if (id != Id::SQLNULL && (is_count || (!column.type.IsNested() && id != Id::BOOLEAN && id != Id::BLOB))) {
      members.emplace_back(column.physical_name, is_count ? LogicalType::BIGINT : column.type);
    }
  }
  if (!members.empty()) to.emplace_back(name, LogicalType::STRUCT(std::move(members)));
}

/// The parser would pass a decimal's digits through a double, and the bound would no longer hold.
std::string quote_numbers(std::string_view json) {
  std::string quoted;
  for (std::size_t at = 0, end = 0; at < json.size(); at = end) {
    const bool is_number = json[at] == '-' || (json[at] >= '0' && json[at] <= '9');
    end = is_number ? json.find_first_not_of("0123456789+-.eE", at) : at + 1;
    if (json[at] == '"') {
      while (end < json.size() && json[end] != '"') end += json[end] == '\\' ? 2 : 1;
      ++end;
    }
    quoted += fmt::format("{0}{1}{0}", is_number ? "\"" : "", json.substr(at, end - at));
  }
  return quoted;
}

Value typed(const Json& json, const LogicalType& type) {
  if (type.id() == Id::STRUCT && json.is_object()) {
    duckdb::vector<Value> members;
    for (const auto& [name, member] : StructType::GetChildTypes(type)) {
      members.push_back(typed(member_of(json, name), member));
    }
    return Value::STRUCT(type, std::move(members));
  }
  if (type.IsNested() || !(json.is_string() || json.is_boolean())) return Value(type);
  Value value(json.is_string() ? json.get<std::string>() : json.dump());
  return value.DefaultTryCastAs(type) ? value : Value(type);
}

std::optional<std::string> text_of(const Value& value, bool is_maximum) {
  if (value.IsNull()) return std::nullopt;
  if (value.type().id() == Id::BOOLEAN) return value.ToString();
  if (value.type().id() != Id::STRUCT) return bound_text(value, is_maximum);
  std::vector<std::string> members;
  for (idx_t i = 0; const Value& member : duckdb::StructValue::GetChildren(value)) {
    const std::string& name = StructType::GetChildName(value.type(), i++);
    if (const std::optional<std::string> text = text_of(member, is_maximum || name == "maxValues")) {
      members.push_back(Json(name).dump(-1, ' ', false, Json::error_handler_t::replace) + ":" + *text);
    }
  }
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

}  // namespace

LogicalType statistics_type(const DeltaSchema& schema) {
  StructMembers members{{"numRecords", LogicalType::BIGINT}};
  add_mirror(members, "minValues", schema.columns, false);
  add_mirror(members, "maxValues", schema.columns, false);
  add_mirror(members, "nullCount", schema.columns, true);
  members.emplace_back("tightBounds", LogicalType::BOOLEAN);
  return LogicalType::STRUCT(std::move(members));
}

Value parse_statistics(const std::string& text, const LogicalType& type) {
  return typed(parse_json_or_null(quote_numbers(text)), type);
}

std::string statistics_text(const Value& parsed) { return text_of(parsed, false).value_or(""); }

}  // namespace lakelet::delta
