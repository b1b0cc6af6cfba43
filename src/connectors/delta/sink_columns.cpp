#include "connectors/delta/sink_columns.h"

#include <duckdb/common/type_visitor.hpp>

#include "columnar/nested_vectors.h"
#include "columnar/vectors.h"
#include "connectors/delta/schema.h"
#include "lakelet/error.h"
#include "query/row_expressions.h"

namespace lakelet::delta {
namespace {

using duckdb::MapType;
using Id = LogicalTypeId;

[[noreturn]] void refuse_type(const Field& column, const LogicalType& part, const char* instead) {
  throw UnsupportedError(fmt::format("a Delta table cannot hold the {} of column {}", part.ToString(), column.name),
                         fmt::format("cast it to {} in the view", instead));
}

LogicalType stored_type(const LogicalType& type, const Field& column) {
  switch (type.id()) {
    case Id::UTINYINT:
      return Id::SMALLINT;
    case Id::USMALLINT:
    case Id::SQLNULL:
      return Id::INTEGER;
    case Id::UINTEGER:
      return Id::BIGINT;
    case Id::UBIGINT:
      return LogicalType::DECIMAL(20, 0);
    case Id::HUGEINT:
      return LogicalType::DECIMAL(38, 0);
    case Id::VARCHAR:
    case Id::UUID:
    case Id::ENUM:
      return Id::VARCHAR;
    case Id::TIMESTAMP_SEC:
    case Id::TIMESTAMP_MS:
      return Id::TIMESTAMP;
    case Id::LIST:
      return LogicalType::LIST(stored_type(ListType::GetChildType(type), column));
    case Id::ARRAY:
      return LogicalType::LIST(stored_type(duckdb::ArrayType::GetChildType(type), column));
    case Id::MAP:
      return LogicalType::MAP(stored_type(MapType::KeyType(type), column),
                              stored_type(MapType::ValueType(type), column));
    case Id::STRUCT: {
      if (StructType::IsUnnamed(type)) refuse_type(column, type, "a STRUCT whose members have names");
      StructMembers members = StructType::GetChildTypes(type);
      for (auto& [name, member] : members) member = stored_type(member, column);
      return LogicalType::STRUCT(std::move(members));
    }
    case Id::TIMESTAMP_NS:
      refuse_type(column, type, "TIMESTAMP, which keeps microseconds, or to VARCHAR");
    case Id::UHUGEINT:
    case Id::BIGNUM:
      refuse_type(column, type, "DECIMAL(38,0) or VARCHAR");
    default:
      if (!delta_type_name(type)) refuse_type(column, type, "VARCHAR");
      return type;
  }
}

Json type_json(const LogicalType& type) {
  if (type.id() == Id::LIST) {
    return {{"type", "array"}, {"elementType", type_json(ListType::GetChildType(type))}, {"containsNull", true}};
  }
  if (type.id() == Id::MAP) {
    return {{"type", "map"},
            {"keyType", type_json(MapType::KeyType(type))},
            {"valueType", type_json(MapType::ValueType(type))},
            {"valueContainsNull", true}};
  }
  if (type.id() != Id::STRUCT) return *delta_type_name(type);
  Json fields = Json::array();
  for (const auto& [name, member] : StructType::GetChildTypes(type)) {
    fields.push_back({{"name", name}, {"type", type_json(member)}, {"nullable", true}, {"metadata", Json::object()}});
  }
  return {{"type", "struct"}, {"fields", std::move(fields)}};
}

/// Describes a value, at any depth, that other readers would take for another; null if there is none.
const char* find_misfit(Vector& column, idx_t rows) {
  column.Flatten(rows);
  const LogicalType& type = column.GetType();
  if (type.id() == Id::DATE) {
    return any_value<duckdb::date_t>(column, rows, std::not_fn(duckdb::Date::IsFinite)) ? "an infinite date" : nullptr;
  }
  if (type.id() == Id::TIMESTAMP || type.id() == Id::TIMESTAMP_TZ) {
    const auto is_infinite = std::not_fn(duckdb::Timestamp::IsFinite);
    return any_value<duckdb::timestamp_t>(column, rows, is_infinite) ? "an infinite time" : nullptr;
  }
  // Arrow passes a HUGEINT as a DECIMAL(38,0), whatever its digits.
  if (type.id() == Id::DECIMAL && DecimalType::GetWidth(type) == most_decimal_digits) {
    const auto is_too_long = [](const auto& number) { return has_39_digits(number, /*is_unsigned=*/false); };
    return any_value<hugeint_t>(column, rows, is_too_long) ? "a number of 39 digits" : nullptr;
  }
  if (!type.IsNested()) return nullptr;
  const VectorParts parts = parts_of(column, rows);
  for (Vector* part : parts.vectors) {
    if (const char* misfit = find_misfit(*part, parts.size)) return misfit;
  }
  return nullptr;
}

}  // namespace

SinkColumns::SinkColumns(ClientContext& context, const std::vector<Column>& columns) {
  if (columns.empty()) throw InvalidInputError("the change has no columns", "give it the view's");
  duckdb::case_insensitive_set_t taken{"", "_change_type", "_commit_version", "_commit_timestamp"};
  for (const Column& column : columns) {
    if (!taken.insert(column.name).second) {
      throw UnsupportedError(fmt::format("a Delta table with a change feed cannot have this column named {:?}",  //
                                         column.name),
                             "give it another name in the view, with AS");
    }
    Field& field = fields.emplace_back(static_cast<FieldId>(fields.size() + 1), column.name);
    field.type = stored_type(parse_type(context, column.type, column.name), field);
  }
}

std::string SinkColumns::schema_text() const {
  StructMembers members;
  for (const Field& field : fields) members.emplace_back(field.name, field.type);
  return type_json(LogicalType::STRUCT(std::move(members))).dump();
}

bool SinkColumns::has_timestamp_ntz() const {
  return std::ranges::any_of(
      fields, [](const Field& field) { return duckdb::TypeVisitor::Contains(field.type, Id::TIMESTAMP); });
}

SinkRows::SinkRows(ClientContext& context, const SinkColumns& columns, const LazyRows& rows)
    : fields_(columns.fields), reader_(context, rows()), matcher_(context, reader_.fields(), fields_, "the view") {
  if (reader_.fields().size() == fields_.size()) return;
  throw InvalidInputError(
      fmt::format("the change has {} columns, and its rows have {}", fields_.size(), reader_.fields().size()),
      "give every row all the columns");
}

DataChunk* SinkRows::next() {
  DataChunk* given = reader_.next();
  if (given == nullptr) return nullptr;
  DataChunk& rows = matcher_.match(*given);
  for (idx_t i = 0; i < fields_.size(); ++i) {
    if (const char* misfit = find_misfit(rows.data[i], rows.size())) {
      throw InvalidInputError(fmt::format("column {} has {}, which a Delta table cannot hold", fields_[i].name, misfit),
                              "cast the column to VARCHAR in the view, or replace that value");
    }
  }
  return &rows;
}

}  // namespace lakelet::delta
