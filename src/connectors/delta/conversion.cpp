#include "connectors/delta/conversion.h"

#include <duckdb/common/type_visitor.hpp>

#include "base/errors.h"
#include "base/uri.h"
#include "columnar/casts/exact_cast.h"
#include "columnar/nested_vectors.h"
#include "columnar/vectors.h"

namespace lakelet::delta {
namespace {

using Id = LogicalTypeId;

constexpr const char* misfit_hint = "have the table's writer store values that its types hold, such as microseconds";

bool is_bytes(const LogicalType& type) { return type.id() == Id::VARCHAR || type.id() == Id::BLOB; }

bool is_timestamp(const LogicalType& type) { return type.id() == Id::TIMESTAMP || type.id() == Id::TIMESTAMP_TZ; }

/// Writers differ in the unit of timestamps, and in how wide they make integers and decimals.
bool is_spelling_of(const LogicalType& stored, const LogicalType& type) {
  if (stored.IsIntegral()) return type.IsIntegral();
  return stored.id() == Id::DECIMAL ? type.id() == Id::DECIMAL : stored.id() == Id::TIMESTAMP_NS && is_timestamp(type);
}

Vector nulls(const LogicalType& type, idx_t rows) {
  // A list's items may be more than a constant vector can be flattened to.
  Vector column(type, rows);
  set_all_null(column, rows);
  return column;
}

/// Some writers spell each byte as the six characters \u00XX, and others write the bytes themselves.
Bytes partition_bytes(const std::string& text) {
  Bytes bytes;
  for (std::size_t at = 0; at < text.size(); at += 6) {
    const bool is_escape = at + 6 <= text.size() && text.compare(at, 4, "\\u00") == 0;
    const Bytes byte = is_escape ? percent_decode("%" + text.substr(at + 4, 2)) : "";
    if (byte.size() != 1) return text;
    bytes += byte;
  }
  return bytes;
}

}  // namespace

std::unique_ptr<ParquetInput> open_parquet(ClientContext& context, const DeltaFolder& folder, const std::string& key) {
  auto input = std::make_unique<ParquetInput>(
      context, folder.open(key), ParquetInputOptions{folder.store().address(key), /*is_in_table=*/true, misfit_hint});
  // In Delta, INT96 is always a `timestamp`, which has a zone. No other type takes this one.
  Fields zoned = input->fields();
  for (Field& field : zoned) {
    field.type = duckdb::TypeVisitor::VisitReplace(field.type, [](const LogicalType& part) {
      return part.id() == LogicalTypeId::TIMESTAMP ? LogicalType(LogicalType::TIMESTAMP_TZ) : part;
    });
  }
  input->fit_types_to(zoned);
  return input;
}

void FileConverter::refuse(const ParquetColumn& stored, const DeltaColumn& column, const std::string& value) const {
  throw_damaged(address_,
                fmt::format("it stores {} as {}, {} does not fit the table's {}", stored.name, stored.type.ToString(),
                            value.empty() ? "which" : "whose value " + value, column.type.ToString()));
}

std::optional<idx_t> FileConverter::find(const std::vector<ParquetColumn>& stored, const DeltaColumn& column) const {
  const auto has_id = [](const ParquetColumn& own) { return own.id.has_value(); };
  if (matches_ids_ && std::ranges::none_of(stored, has_id)) {
    throw_damaged(address_, "it has no field ids, and its table finds columns by them");
  }
  std::optional<idx_t> found;
  for (idx_t i = 0; i < stored.size(); ++i) {
    if (matches_ids_) {
      if (has_id(stored[i]) && stored[i].id == column.id) return i;
    } else if (stored[i].name == column.physical_name) {
      return i;
    } else if (StringUtil::CIEquals(stored[i].name, column.physical_name)) {
      found = i;
    }
  }
  return found;
}

Vector FileConverter::convert(Vector& values, idx_t rows, const ParquetColumn& stored,
                              const DeltaColumn& column) const {
  if (values.GetType().id() == Id::SQLNULL || column.type.id() == Id::SQLNULL) return nulls(column.type, rows);
  if (!column.type.IsNested()) return convert_simple(values, rows, stored, column);
  if (values.GetType().id() != column.type.id()) refuse(stored, column);
  values.Flatten(rows);
  return column.type.id() == Id::STRUCT ? convert_struct(values, rows, stored, column)
                                        : convert_list(values, rows, stored, column);
}

Vector FileConverter::convert_simple(Vector& values, idx_t rows, const ParquetColumn& stored,
                                     const DeltaColumn& column) const {
  const LogicalType& from = values.GetType();
  if (from == column.type) return Vector(values);
  Vector result(column.type, rows);
  // Writers also differ in whether they mark text as such, and a timestamp as being in UTC.
  const bool becomes_text = from.id() == Id::BLOB && column.type.id() == Id::VARCHAR;
  if ((is_bytes(from) && is_bytes(column.type) && !becomes_text) || (is_timestamp(from) && is_timestamp(column.type))) {
    values.Flatten(rows);
    result.Reinterpret(values);
    return result;
  }
  if (!becomes_text && !delta_widens(from, column.type) && !is_spelling_of(from, column.type)) refuse(stored, column);
  if (from.id() == Id::TIMESTAMP_NS) {
    Vector micros(LogicalType::TIMESTAMP, rows);
    if (const std::optional<idx_t> row = cast_exactly(context_, values, micros, rows)) {
      throw InvalidInputError(fmt::format("{}: {} in column {} does not fit the type {}", address_,
                                          values.GetValue(*row).ToString(), stored.name, column.type.ToString()),
                              misfit_hint);
    }
    return convert_simple(micros, rows, stored, column);
  }
  if (const std::optional<idx_t> row = cast_exactly(context_, values, result, rows)) {
    refuse(stored, column, values.GetValue(*row).ToString());
  }
  return result;
}

Vector FileConverter::convert_struct(Vector& values, idx_t rows, const ParquetColumn& stored,
                                     const DeltaColumn& column) const {
  Vector result(column.type, rows);
  for (idx_t i = 0; i < column.parts.size(); ++i) {
    const DeltaColumn& member = column.parts[i];
    const std::optional<idx_t> source = find(stored.parts, member);
    Vector converted = source ? convert(*StructVector::GetEntries(values)[*source], rows, stored.parts[*source], member)
                              : nulls(member.type, rows);
    converted.Flatten(rows);
    StructVector::GetEntries(result)[i]->Reference(converted);
  }
  FlatVector::SetValidity(result, FlatVector::Validity(values));
  return result;
}

Vector FileConverter::convert_list(Vector& values, idx_t rows, const ParquetColumn& stored,
                                   const DeltaColumn& column) const {
  Vector result(column.type, rows);
  const idx_t items = copy_list_entries(values, result, rows);
  if (items == 0) return result;

  const auto fill = [&](Vector& to, Vector& from, const ParquetColumn& stored_part, const DeltaColumn& part) {
    Vector converted = convert(from, items, stored_part, part);
    converted.Flatten(items);
    to.Reference(converted);
  };
  Vector& from = ListVector::GetEntry(values);
  Vector& to = ListVector::GetEntry(result);
  if (column.type.id() == Id::LIST) {
    fill(to, from, stored.parts.at(0), column.parts[0]);
  } else {
    const auto& pair = stored.parts.at(0).parts;
    for (const idx_t i : {0, 1}) {
      fill(*StructVector::GetEntries(to)[i], *StructVector::GetEntries(from)[i], pair.at(i), column.parts[i]);
    }
  }
  return result;
}

duckdb::Value FileConverter::partition_value(const FileAction& file, const DeltaColumn& column) const {
  auto found = file.partition_values.find(column.physical_name);
  if (found == file.partition_values.end()) {
    found = std::ranges::find_if(file.partition_values, [&](const auto& entry) {
      return StringUtil::CIEquals(entry.first, column.physical_name);
    });
  }
  if (found == file.partition_values.end() || found->second.empty() || column.type.id() == Id::SQLNULL) {
    return duckdb::Value(column.type);
  }
  if (column.type.id() == Id::BLOB) return duckdb::Value::BLOB_RAW(partition_bytes(found->second));
  Vector text{duckdb::Value(found->second)};
  Vector value(column.type, 1);
  if (cast_exactly(context_, text, value, 1)) {
    throw_damaged("the log entry of " + address_, fmt::format("its partition value {:?} of {} is not a {}",
                                                              found->second, column.name, column.type.ToString()));
  }
  return value.GetValue(0);
}

}  // namespace lakelet::delta
