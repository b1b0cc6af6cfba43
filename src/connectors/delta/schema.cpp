#include "connectors/delta/schema.h"

#include <regex>

#include "base/errors.h"
#include "columnar/casts/widening.h"

namespace lakelet::delta {
namespace {

using Id = LogicalTypeId;

constexpr std::array<std::pair<std::string_view, Id>, 12> simple_types{{
    {"string", Id::VARCHAR},
    {"long", Id::BIGINT},
    {"integer", Id::INTEGER},
    {"short", Id::SMALLINT},
    {"byte", Id::TINYINT},
    {"float", Id::FLOAT},
    {"double", Id::DOUBLE},
    {"boolean", Id::BOOLEAN},
    {"binary", Id::BLOB},
    {"date", Id::DATE},
    {"timestamp", Id::TIMESTAMP_TZ},
    {"timestamp_ntz", Id::TIMESTAMP},
}};

std::optional<LogicalType> simple_type(const std::string& name) {
  for (const auto& [known, id] : simple_types) {
    if (name == known) return LogicalType(id);
  }
  if (name == "void") return LogicalType(Id::SQLNULL);
  if (name.starts_with("varchar(") || name.starts_with("char(")) return LogicalType(Id::VARCHAR);
  static const std::regex decimal(R"(decimal\( ?(\d\d?) ?, ?(\d\d?) ?\))");
  std::smatch match;
  if (!std::regex_match(name, match, decimal)) return std::nullopt;
  const int width = std::stoi(match[1]);
  const int scale = std::stoi(match[2]);
  if (width < 1 || width > most_decimal_digits || scale > width) return std::nullopt;
  return LogicalType::DECIMAL(static_cast<std::uint8_t>(width), static_cast<std::uint8_t>(scale));
}

class SchemaParser {
 public:
  SchemaParser(std::string address, bool maps_columns) : address_(std::move(address)), maps_columns_(maps_columns) {}

  std::vector<DeltaColumn> members(const Json& type, const std::string& parent, int depth) const {
    std::vector<DeltaColumn> members;
    duckdb::case_insensitive_set_t names;
    for (const Json& field : type.at("fields")) {
      const std::string name = field.at("name");
      const std::string path = parent.empty() ? name : parent + "." + name;
      if (name.empty() || !names.insert(name).second) refuse(path, "a name that is empty or is also another's");
      DeltaColumn& member = members.emplace_back(part(field.at("type"), path, depth));
      member.name = member.physical_name = name;
      member.nullable = member_of(field, "nullable") != false || member.type.id() == Id::SQLNULL;
      const Json& metadata = member_of(field, "metadata");
      if (maps_columns_) {
        member.physical_name = metadata.at("delta.columnMapping.physicalName");
        const Json& id = metadata.at("delta.columnMapping.id");
        if (!id.is_number_integer())
          throw_damaged("the log of the Delta table at " + address_, "a column's id is not whole");
        member.id = id;
      }
      for (const Json& change : member_of(metadata, "delta.typeChanges")) check_change(change, path);
    }
    return members;
  }

 private:
  [[noreturn]] void refuse(const std::string& path, const std::string& what) const {
    throw UnsupportedError(
        fmt::format("column {} of the Delta table at {} has {}, which Lakelet cannot read", path, address_, what),
        "upgrade Lakelet, or read a copy of the table without that column");
  }

  void check_change(const Json& change, const std::string& path) const {
    const std::string from_name = change.at("fromType");
    const std::string to_name = change.at("toType");
    const std::optional<LogicalType> from = simple_type(from_name);
    const std::optional<LogicalType> to = simple_type(to_name);
    if (from_name != "void" && (!from || !to || !delta_widens(*from, *to))) {
      refuse(path, fmt::format("a change of type from {} to {}", from_name, to_name));
    }
  }

  DeltaColumn part(const Json& type, const std::string& path, int depth) const {
    constexpr int most_depth = 100;
    if (depth > most_depth) refuse(path, fmt::format("over {} levels", most_depth));
    DeltaColumn column;
    const std::string kind = type.is_string() ? type : type.at("type");
    if (kind == "struct") {
      column.parts = members(type, path, depth + 1);
      if (column.parts.empty()) refuse(path, "a struct without members");
      StructMembers children;
      for (const DeltaColumn& member : column.parts) children.emplace_back(member.name, member.type);
      column.type = LogicalType::STRUCT(std::move(children));
    } else if (kind == "array") {
      column.parts = {part(type.at("elementType"), path, depth + 1)};
      column.type = LogicalType::LIST(column.parts[0].type);
    } else if (kind == "map") {
      column.parts = {part(type.at("keyType"), path, depth + 1), part(type.at("valueType"), path, depth + 1)};
      column.type = LogicalType::MAP(column.parts[0].type, column.parts[1].type);
    } else if (const std::optional<LogicalType> simple = simple_type(kind)) {
      column.type = *simple;
    } else {
      refuse(path, "the type " + kind);
    }
    return column;
  }

  std::string address_;
  bool maps_columns_;
};

std::string mapping_mode(const DeltaState& state) {
  const bool supported =
      state.protocol.at("minReaderVersion") == 2 || state.features("readerFeatures").contains("columnMapping");
  const std::string mode = StringUtil::Lower(state.property("delta.columnMapping.mode"));
  return supported && !mode.empty() ? mode : "none";
}

}  // namespace

DeltaSchema::DeltaSchema(const DeltaState& state, const std::string& address) {
  state.check_readable(address);
  const std::string mode = mapping_mode(state);
  if (mode != "none" && mode != "name" && mode != "id") {
    throw UnsupportedError(fmt::format("the Delta table at {} has the column mapping mode {}", address, mode),
                           "upgrade Lakelet, which knows none, name and id");
  }
  matches_ids = mode == "id";
  last_id = std::strtoll(state.property("delta.columnMapping.maxColumnId").c_str(), nullptr, 10);
  const std::string log = "the log of the Delta table at " + address;
  const auto refuse_empty = [&] {
    throw UnsupportedError(fmt::format("the Delta table at {} has no columns", address), "write to it first");
  };
  // Delta Live Tables creates a table before it knows the columns.
  if (member_of(state.metadata, "schemaString").is_null()) refuse_empty();
  try {
    const Json type = parse_json(state.metadata.at("schemaString").get<std::string>(), log);
    columns = SchemaParser(address, mode != "none").members(type, "", 0);
    for (const Json& entry : member_of(state.metadata, "partitionColumns")) {
      const std::string name = entry;
      const auto column =
          std::ranges::find_if(columns, [&](const DeltaColumn& own) { return StringUtil::CIEquals(own.name, name); });
      if (column == columns.end()) throw_damaged(log, fmt::format("it is partitioned by {}, which is no column", name));
      column->is_partition = true;
    }
  } catch (const Json::exception& error) {
    throw_damaged(log, fmt::format("its schema is not valid: {}", error.what()));
  }
  if (columns.empty()) refuse_empty();
}

Fields DeltaSchema::fields() const {
  Fields fields;
  for (const DeltaColumn& column : columns) {
    fields.push_back({static_cast<FieldId>(fields.size() + 1), column.name, column.type, column.nullable});
  }
  return fields;
}

bool DeltaSchema::continues(const DeltaSchema& earlier) const {
  std::size_t kept = 0;
  for (const DeltaColumn& column : columns) {
    const auto old = std::ranges::find(earlier.columns, column.name, &DeltaColumn::name);
    if (old == earlier.columns.end()) {
      // A dropped column that is restored brings its values back, in files that no commit touches.
      if (column.is_partition || (column.id && *column.id <= earlier.last_id)) return false;
      continue;
    }
    const bool keeps_type = old->type == column.type || (delta_widens(old->type, column.type) &&  //
                                                         can_widen(old->type, column.type));
    if (!keeps_type || old->physical_name != column.physical_name || old->id != column.id ||
        old->is_partition != column.is_partition || old->parts != column.parts) {
      return false;
    }
    ++kept;
  }
  return kept == earlier.columns.size() && matches_ids == earlier.matches_ids;
}

bool delta_widens(const LogicalType& from, const LogicalType& to) {
  const auto size_of = [](const LogicalType& type) { return duckdb::GetTypeIdSize(type.InternalType()); };
  if (to.id() == Id::DECIMAL) {
    std::uint8_t width = 0;
    std::uint8_t scale = 0;
    if (!from.GetDecimalProperties(width, scale) || from.id() == Id::BOOLEAN) return false;
    return scale <= DecimalType::GetScale(to) && width - scale <= DecimalType::GetWidth(to) - DecimalType::GetScale(to);
  }
  if (to.id() == Id::DOUBLE) return from.id() == Id::FLOAT || (from.IsIntegral() && size_of(from) <= 4);
  if (to.IsIntegral()) return from.IsIntegral() && size_of(from) <= size_of(to);
  return from.id() == Id::DATE && to.id() == Id::TIMESTAMP;
}

std::optional<std::string> delta_type_name(const LogicalType& type) {
  if (type.id() == Id::DECIMAL) {
    return fmt::format("decimal({},{})", DecimalType::GetWidth(type), DecimalType::GetScale(type));
  }
  for (const auto& [name, id] : simple_types) {
    if (type.id() == id) return std::string(name);
  }
  return std::nullopt;
}

}  // namespace lakelet::delta
