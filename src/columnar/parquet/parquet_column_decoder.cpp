#include "columnar/parquet/parquet_column_decoder.h"

#include "columnar/nested_vectors.h"

namespace lakelet {
namespace {

using duckdb_parquet::SchemaElement;
using Id = LogicalTypeId;

void strip_type(SchemaElement& leaf) {
  leaf.__isset.converted_type = false;
  leaf.__isset.logicalType = false;
  if (leaf.type != duckdb_parquet::Type::INT96) return;
  leaf.type = duckdb_parquet::Type::FIXED_LEN_BYTE_ARRAY;
  leaf.__set_type_length(12);
}

/// The type in `whole` that matches a part of a column whose own type is of that `kind`.
std::optional<LogicalType> type_of_part(const LogicalType& whole, Id kind, const ParquetColumn& part) {
  if (whole.id() == Id::ARRAY && kind == Id::LIST) return duckdb::ArrayType::GetChildType(whole);
  if (whole.id() != kind) return std::nullopt;
  if (kind != Id::STRUCT) return ListType::GetChildType(whole);
  for (const auto& [name, type] : StructType::GetChildTypes(whole)) {
    if (StringUtil::CIEquals(name, part.name)) return type;
  }
  return std::nullopt;
}

}  // namespace

ColumnDecoder::ColumnDecoder(duckdb_parquet::FileMetaData& metadata, std::vector<ArrowLeaf> arrow)
    : arrow_(std::move(arrow)) {
  // A tool that changed the columns may have kept the Arrow schema of the old ones.
  const auto leaf_count = static_cast<std::size_t>(std::ranges::count_if(metadata.schema, is_leaf));
  if (arrow_.size() != leaf_count) arrow_.assign(leaf_count, {});
  std::size_t number = 0;
  // DuckDB puts a VARIANT together from its leaves, and needs their types for that.
  std::int64_t left_in_variant = 0;
  for (SchemaElement& element : metadata.schema) {
    if (left_in_variant > 0) {
      left_in_variant += element.num_children - 1;
    } else if (element.logicalType.__isset.VARIANT) {
      left_in_variant = element.num_children;
    } else if (is_leaf(element)) {
      std::unique_ptr<LeafDecoder> decoder = make_decimal_decoder(element);
      if (!decoder) decoder = make_time_decoder(element, arrow_[number]);
      if (decoder) strip_type(element);
      if (decoder) leaves_.emplace(number, std::move(decoder));
    }
    number += is_leaf(element) ? 1 : 0;
  }
}

LeafDecoder* ColumnDecoder::leaf_of(const ParquetColumn& stored) const {
  const auto found = leaves_.find(stored.chunk);
  return !stored.type.IsNested() && found != leaves_.end() ? found->second.get() : nullptr;
}

const std::string* ColumnDecoder::closed_sides(const ParquetColumn& stored) const {
  const bool has_two_ends = stored.type.id() == Id::STRUCT && stored.parts.size() == 2 &&
                            stored.parts[0].name == "left" && stored.parts[0].parts.empty();
  return has_two_ends && arrow_.at(stored.chunk).closed ? &*arrow_[stored.chunk].closed : nullptr;
}

bool ColumnDecoder::has_offsets(const ParquetColumn& stored) const {
  if (stored.type.id() == Id::TIMESTAMP_TZ) return arrow_.at(stored.chunk).has_offsets;
  return std::ranges::any_of(stored.parts, [&](const ParquetColumn& part) { return has_offsets(part); });
}

ParquetColumn ColumnDecoder::describe(const ParquetColumn& stored) const {
  ParquetColumn column{stored.name, stored.id, stored.type, {}, stored.chunk};
  if (const LeafDecoder* leaf = leaf_of(stored)) column.type = leaf->type();
  if (stored.parts.empty()) return column;
  for (const ParquetColumn& part : stored.parts) column.parts.push_back(describe(part));
  if (closed_sides(stored) != nullptr) column.parts.push_back({"closed", std::nullopt, LogicalType::VARCHAR, {}});
  if (stored.type.id() == Id::LIST) {
    column.type = LogicalType::LIST(column.parts[0].type);
  } else if (stored.type.id() == Id::MAP) {
    column.type = LogicalType::MAP(column.parts[0].parts[0].type, column.parts[0].parts[1].type);
  } else {
    StructMembers members = StructType::GetChildTypes(stored.type);
    members.resize(column.parts.size(), {"closed", LogicalType::VARCHAR});
    for (idx_t i = 0; i < members.size(); ++i) members[i].second = column.parts[i].type;
    column.type = LogicalType::STRUCT(std::move(members));
  }
  return column;
}

bool ColumnDecoder::any_leaf(const ParquetColumn& stored, const std::function<bool(const LeafDecoder&)>& test) const {
  if (const LeafDecoder* leaf = leaf_of(stored)) return test(*leaf);
  return std::ranges::any_of(stored.parts, [&](const ParquetColumn& part) { return any_leaf(part, test); });
}

bool ColumnDecoder::agrees_with_duckdb(const ParquetColumn& stored) const {
  if (const LeafDecoder* leaf = leaf_of(stored)) return leaf->agrees_with_duckdb();
  return closed_sides(stored) == nullptr &&
         std::ranges::all_of(stored.parts, [&](const ParquetColumn& part) { return agrees_with_duckdb(part); });
}

void ColumnDecoder::set_target_type(const ParquetColumn& stored, const LogicalType& wanted) {
  if (LeafDecoder* leaf = leaf_of(stored)) leaf->set_target_type(wanted);
  if (stored.type.id() == Id::MAP && wanted.id() == Id::MAP) {
    set_target_type(stored.parts[0].parts[0], duckdb::MapType::KeyType(wanted));
    set_target_type(stored.parts[0].parts[1], duckdb::MapType::ValueType(wanted));
    return;
  }
  for (const ParquetColumn& part : stored.parts) {
    if (const std::optional<LogicalType> type = type_of_part(wanted, stored.type.id(), part))
      set_target_type(part, *type);
  }
}

void ColumnDecoder::widen_for(const ParquetColumn& stored, Vector& values, idx_t rows) {
  if (!any_leaf(stored, &LeafDecoder::can_widen)) return;
  values.Flatten(rows);
  if (LeafDecoder* leaf = leaf_of(stored)) {
    leaf->widen_for(values, rows);
    return;
  }
  const VectorParts parts = parts_of(values, rows);
  for (idx_t i = 0; i < stored.parts.size(); ++i) widen_for(stored.parts[i], *parts.vectors[i], parts.size);
}

std::optional<Misfit> ColumnDecoder::decode(const ParquetColumn& stored, Vector& values, Vector& result,
                                            idx_t rows) const {
  // No decoder gives the plain integers or bytes that it takes, so the same type means that none is needed.
  if (values.GetType() == result.GetType()) {
    result.Reference(values);
    return std::nullopt;
  }
  values.Flatten(rows);
  FlatVector::Validity(result).Copy(FlatVector::Validity(values), rows);
  if (const LeafDecoder* leaf = leaf_of(stored)) return leaf->decode(values, result, rows);
  if (has_items(stored.type)) copy_list_entries(values, result, rows);
  const VectorParts given = parts_of(values, rows);
  const std::vector<Vector*> members = parts_of(result, rows).vectors;
  for (idx_t i = 0; i < stored.parts.size(); ++i) {
    const std::optional<Misfit> misfit = decode(stored.parts[i], *given.vectors[i], *members[i], given.size);
    if (misfit) return misfit->within(values, rows);
  }
  if (const std::string* closed = closed_sides(stored)) {
    for (idx_t row = 0; row < rows; ++row) {
      members.back()->SetValue(row,
                               FlatVector::IsNull(values, row) ? duckdb::Value(Id::VARCHAR) : duckdb::Value(*closed));
    }
  }
  return std::nullopt;
}

}  // namespace lakelet
