#include "columnar/parquet/parquet_repairs.h"

#include "columnar/parquet/parquet_footer.h"

namespace lakelet {
namespace {

using duckdb_parquet::ConvertedType;
using duckdb_parquet::FieldRepetitionType;
using duckdb_parquet::SchemaElement;

bool is_repeated(const SchemaElement& element) { return element.repetition_type == FieldRepetitionType::REPEATED; }

/// DuckDB knows these logical types only by their converted types, which a writer may leave out.
std::optional<ConvertedType::type> converted_type_of(const duckdb_parquet::LogicalType& type) {
  if (type.__isset.STRING || type.__isset.ENUM) return ConvertedType::UTF8;
  if (type.__isset.JSON) return ConvertedType::JSON;
  if (type.__isset.DATE) return ConvertedType::DATE;
  if (type.__isset.DECIMAL) return ConvertedType::DECIMAL;
  if (type.__isset.LIST) return ConvertedType::LIST;
  if (type.__isset.MAP) return ConvertedType::MAP;
  if (!type.__isset.INTEGER || type.INTEGER.isSigned) return std::nullopt;
  return type.INTEGER.bitWidth == 64 ? ConvertedType::UINT_64 : ConvertedType::UINT_32;
}

class SchemaRepair {
 public:
  explicit SchemaRepair(const std::vector<SchemaElement>& schema) : schema_(schema) {}

  /// Copies the next element and all below it.
  void copy(const SchemaElement* parent) {
    if (next_ == schema_.size()) throw duckdb::IOException("its schema is cut short");
    SchemaElement element = schema_[next_++];
    if (parent != nullptr) mark_type(element);
    repaired.push_back(element);
    if (parent != nullptr && is_struct_of_one_member(element, *parent)) {
      // DuckDB would take the member for the item, as in a list of three levels. So this makes it one.
      SchemaElement& item = repaired.emplace_back();
      item.__set_name("element");
      item.__set_repetition_type(FieldRepetitionType::REQUIRED);
      item.__set_num_children(1);
      is_changed = true;
    }
    for (std::int32_t child = 0; child < element.num_children; ++child) copy(&element);
  }

  duckdb::vector<SchemaElement> repaired;
  bool is_changed = false;

 private:
  void mark(SchemaElement& element, ConvertedType::type type) {
    element.__set_converted_type(type);
    is_changed = true;
  }

  void mark_type(SchemaElement& element) {
    if (const auto name = converted_type_of(element.logicalType); name && !element.__isset.converted_type) {
      mark(element, *name);
    }
    if (has_converted_type(element, ConvertedType::DECIMAL) && !(element.__isset.precision && element.__isset.scale)) {
      const bool is_logical = element.logicalType.__isset.DECIMAL;
      if (is_logical) element.__set_precision(element.logicalType.DECIMAL.precision);
      element.__set_scale(is_logical ? element.logicalType.DECIMAL.scale : element.scale);
      is_changed = true;
    }
    if (has_converted_type(element, ConvertedType::BSON)) {
      element.__isset.converted_type = false;
      is_changed = true;
    }
    // Some writers put the mark of a map's entries on the map.
    if (has_converted_type(element, ConvertedType::MAP_KEY_VALUE) && !is_repeated(element))
      mark(element, ConvertedType::MAP);
    // A map without values is a list of its keys.
    if (has_converted_type(element, ConvertedType::MAP) && next_ < schema_.size() && schema_[next_].num_children == 1) {
      mark(element, ConvertedType::LIST);
    }
    if (has_converted_type(element, ConvertedType::MAP_KEY_VALUE) && element.num_children == 1) {
      element.__isset.converted_type = false;
    }
  }

  /// Whether a repeated group is itself a list's item, by the format's rules for the lists of older writers.
  bool is_struct_of_one_member(const SchemaElement& group, const SchemaElement& parent) const {
    if (!is_repeated(group) || group.num_children != 1 || group.__isset.converted_type) return false;
    return !has_converted_type(parent, ConvertedType::LIST) || group.name == "array" ||
           group.name == parent.name + "_tuple" || (next_ < schema_.size() && is_repeated(schema_[next_]));
  }

  const std::vector<SchemaElement>& schema_;
  std::size_t next_ = 0;
};

}  // namespace

bool repair_schema(duckdb_parquet::FileMetaData& metadata) {
  SchemaRepair repair(metadata.schema);
  repair.copy(nullptr);
  metadata.schema = std::move(repair.repaired);
  return repair.is_changed;
}

}  // namespace lakelet
