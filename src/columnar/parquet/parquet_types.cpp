#include "columnar/parquet/parquet_types.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "columnar/nested_vectors.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

LogicalType parquet_struct(const LogicalType& type) {
  StructMembers members;
  for (const auto& [name, member] : StructType::GetChildTypes(type)) {
    members.emplace_back(name.empty() ? fmt::format("_member_{}", members.size()) : name, parquet_type(member));
  }
  return LogicalType::STRUCT(std::move(members));
}

Vector cast(Vector& source, const LogicalType& target, idx_t rows) {
  Vector result(target, rows);
  duckdb::VectorOperations::DefaultCast(source, result, rows);
  return result;
}

Vector split_intervals(Vector& source, const LogicalType& target, idx_t rows) {
  Vector result(target, rows);
  const auto& parts = StructVector::GetEntries(result);
  const auto* values = FlatVector::GetData<duckdb::interval_t>(source);
  for (idx_t row = 0; row < rows; ++row) {
    FlatVector::GetData<std::int32_t>(*parts[0])[row] = values[row].months;
    FlatVector::GetData<std::int32_t>(*parts[1])[row] = values[row].days;
    FlatVector::GetData<std::int64_t>(*parts[2])[row] = values[row].micros;
    if (FlatVector::IsNull(source, row)) FlatVector::SetNull(result, row, true);
  }
  return result;
}

Vector join_intervals(Vector& source, idx_t rows) {
  Vector result(LogicalType::INTERVAL, rows);
  const auto& parts = StructVector::GetEntries(source);
  const auto* months = flat_values<std::int32_t>(*parts[0], rows);
  const auto* days = flat_values<std::int32_t>(*parts[1], rows);
  const auto* micros = flat_values<std::int64_t>(*parts[2], rows);
  for (idx_t row = 0; row < rows; ++row) {
    FlatVector::GetData<duckdb::interval_t>(result)[row] = {months[row], days[row], micros[row]};
  }
  FlatVector::SetValidity(result, FlatVector::Validity(source));
  return result;
}

Vector convert_parts(Vector& source, const LogicalType& target, idx_t rows) {
  Vector result(target, rows);
  if (has_items(target)) {
    copy_list_entries(source, result, rows);
  } else {
    FlatVector::SetValidity(result, FlatVector::Validity(source));
  }
  const VectorParts given = parts_of(source, rows);
  for (idx_t i = 0; Vector* part : parts_of(result, rows).vectors) {
    part->Reference(convert_stored(*given.vectors[i++], part->GetType(), given.size));
  }
  return result;
}

bool is_cast(Id id) { return id == Id::ENUM || id == Id::TIMESTAMP_SEC || id == Id::TIMESTAMP_MS; }

}  // namespace

LogicalType parquet_type(const LogicalType& type) {
  switch (type.id()) {
    case Id::HUGEINT:
    case Id::UHUGEINT:
      return LogicalType::DECIMAL(38, 0);  // The same 16 bytes, even where they need a 39th digit.
    case Id::TIME_TZ:
      return LogicalType::UBIGINT;
    case Id::TIME_NS:
      return LogicalType::BIGINT;
    case Id::TIMESTAMP_SEC:
    case Id::TIMESTAMP_MS:
      return LogicalType::TIMESTAMP;
    case Id::INTERVAL:
      return LogicalType::STRUCT(
          {{"months", LogicalType::INTEGER}, {"days", LogicalType::INTEGER}, {"micros", LogicalType::BIGINT}});
    case Id::VARCHAR:
    case Id::ENUM:
      return LogicalType::VARCHAR;
    case Id::BIT:
    case Id::BIGNUM:
    case Id::GEOMETRY:
      return LogicalType::BLOB;
    case Id::LIST:
      return LogicalType::LIST(parquet_type(ListType::GetChildType(type)));
    case Id::ARRAY:
      return LogicalType::LIST(parquet_type(duckdb::ArrayType::GetChildType(type)));
    case Id::MAP:
      return LogicalType::MAP(parquet_type(duckdb::MapType::KeyType(type)),
                              parquet_type(duckdb::MapType::ValueType(type)));
    case Id::STRUCT:
    case Id::UNION:
    case Id::VARIANT:
      return parquet_struct(type);
    default:
      return type;
  }
}

Vector convert_stored(Vector& source, const LogicalType& target, idx_t rows) {
  const LogicalType& type = source.GetType();
  if (type == target) return Vector(source);
  if (rows == 0) return Vector(target);
  if (is_cast(type.id()) || is_cast(target.id())) return cast(source, target, rows);
  if (type.id() == Id::ARRAY) {
    Vector list = cast(source, LogicalType::LIST(duckdb::ArrayType::GetChildType(type)), rows);
    return convert_stored(list, target, rows);
  }
  if (target.id() == Id::ARRAY) {
    Vector list = convert_stored(source, LogicalType::LIST(duckdb::ArrayType::GetChildType(target)), rows);
    return cast(list, target, rows);
  }
  source.Flatten(rows);
  if (type.id() == Id::INTERVAL) return split_intervals(source, target, rows);
  if (target.id() == Id::INTERVAL) return join_intervals(source, rows);
  if (type.IsNested()) return convert_parts(source, target, rows);
  Vector result(target, nullptr);
  result.Reinterpret(source);
  return result;
}

}  // namespace lakelet
