#include "columnar/casts/type_growth.h"

#include "columnar/nested_vectors.h"
#include "columnar/vectors.h"

namespace lakelet {
namespace {

using duckdb::MapType;
using Id = LogicalTypeId;

std::string member_path(const std::string& path, const std::string& name) {
  return path + "." + StringUtil::Lower(name);
}

/// Returns the type of a list's or an array's items, or of a map's values.
const LogicalType& item_type(const LogicalType& type) {
  if (type.id() == Id::MAP) return MapType::ValueType(type);
  return type.id() == Id::ARRAY ? duckdb::ArrayType::GetChildType(type) : ListType::GetChildType(type);
}

LogicalType with_item_type(const LogicalType& type, const LogicalType& item) {
  if (type.id() == Id::MAP) return LogicalType::MAP(MapType::KeyType(type), item);
  return type.id() == Id::ARRAY ? LogicalType::ARRAY(item, duckdb::ArrayType::GetSize(type)) : LogicalType::LIST(item);
}

class TypeGrowth {
 public:
  /// `adopt` and `grow` update `stored` as they go.
  TypeGrowth(Inference& stored, const Inference& given, Growth growth)
      : stored_(stored), given_(given), growth_(growth) {}

  /// Returns the type for a part that the column lacks so far.
  LogicalType adopt(const LogicalType& given, const std::string& path) {
    if (lacks_value(given, path)) {
      stored_.untyped.insert(path);
      if (given.id() == Id::MAP) return LogicalType::MAP(LogicalType::VARCHAR, LogicalType::INTEGER);
      return given.id() == Id::SQLNULL ? LogicalType::INTEGER : given;
    }
    if (given.id() == Id::DECIMAL && given_.has_open_scale) {
      stored_.has_open_scale = true;
      return LogicalType::DECIMAL(most_decimal_digits, DecimalType::GetScale(given));
    }
    if (has_items(given)) return with_item_type(given, adopt(item_type(given), path + "[]"));
    if (given.id() != Id::STRUCT) return given;
    StructMembers members = StructType::GetChildTypes(given);
    for (auto& [name, type] : members) type = adopt(type, member_path(path, name));
    return LogicalType::STRUCT(std::move(members));
  }

  LogicalType grow(const LogicalType& stored, const LogicalType& given, const std::string& path) {
    if (lacks_value(given, path) && (!is_empty_object(given) || is_empty_object(stored))) return stored;
    if (stored_.untyped.erase(path) != 0) {
      // A DOUBLE stands for a frame's column of gaps, whose first numbers may be whole by chance.
      return stored.id() == Id::DOUBLE && given.IsIntegral() ? stored : adopt(given, path);
    }
    if (stored.id() == Id::DECIMAL && given.id() == Id::DECIMAL && stored_.has_open_scale && given_.has_open_scale &&
        DecimalType::GetScale(given) > DecimalType::GetScale(stored)) {
      return LogicalType::DECIMAL(most_decimal_digits, DecimalType::GetScale(given));
    }
    if (lacks_value(given, path)) return stored;
    if (has_items(stored) && has_items(given) && (stored.id() == Id::MAP) == (given.id() == Id::MAP)) {
      return with_item_type(stored, grow(item_type(stored), item_type(given), path + "[]"));
    }
    return stored.id() == Id::STRUCT && given.id() == Id::STRUCT ? grow_struct(stored, given, path) : stored;
  }

 private:
  /// Whether a part without a value holds empty objects, and not only NULLs.
  static bool is_empty_object(const LogicalType& type) { return type.id() == Id::MAP || type.IsJSONType(); }

  bool lacks_value(const LogicalType& given, const std::string& path) const {
    return given.id() == Id::SQLNULL || given_.untyped.contains(path) ||
           (given.id() == Id::MAP && MapType::KeyType(given).id() == Id::SQLNULL);
  }

  LogicalType grow_struct(const LogicalType& stored, const LogicalType& given, const std::string& path) {
    if (StructType::IsUnnamed(stored) || StructType::IsUnnamed(given)) return stored;
    StructMembers members = StructType::GetChildTypes(stored);
    for (const auto& [name, type] : StructType::GetChildTypes(given)) {
      const auto known =
          std::ranges::find_if(members, [&](const auto& one) { return StringUtil::CIEquals(one.first, name); });
      if (known != members.end()) {
        known->second = grow(known->second, type, member_path(path, name));
      } else if (growth_ == Growth::extend) {
        members.emplace_back(name, adopt(type, member_path(path, name)));
      }
    }
    return LogicalType::STRUCT(std::move(members));
  }

  Inference& stored_;
  const Inference& given_;
  Growth growth_;
};

LogicalType without_stand_ins(const LogicalType& type, const std::string& path, const Inference& inference) {
  if (inference.untyped.contains(path)) return LogicalType::SQLNULL;
  if (has_items(type)) return with_item_type(type, without_stand_ins(item_type(type), path + "[]", inference));
  if (type.id() != Id::STRUCT) return type;
  StructMembers members = StructType::GetChildTypes(type);
  for (auto& [name, member] : members) member = without_stand_ins(member, member_path(path, name), inference);
  return LogicalType::STRUCT(std::move(members));
}

/// `column` is as `flat_copy` leaves it, and is the part at `path`.
bool has_value_below(Vector& column, idx_t rows, const std::string& path, const std::string& wanted) {
  const LogicalType& type = column.GetType();
  if (!wanted.starts_with(path)) return false;
  if (path == wanted && type.id() == Id::MAP) return parts_of(column, rows).size != 0;
  if (path == wanted && type.IsJSONType()) {
    return std::ranges::any_of(std::views::iota(idx_t{0}, rows), [&](idx_t row) {
      return !FlatVector::IsNull(column, row) && column.GetValue(row).ToString() != "{}";
    });
  }
  if (path == wanted) return find_value(column, rows).has_value();
  if (has_items(type)) {
    const auto [items, count] = parts_of(column, rows);
    return has_value_below(type.id() == Id::MAP ? duckdb::MapVector::GetValues(column) : *items[0], count, path + "[]",
                           wanted);
  }
  for (idx_t i = 0; type.id() == Id::STRUCT && i < StructType::GetChildCount(type); ++i) {
    Vector& member = *StructVector::GetEntries(column)[i];
    if (has_value_below(member, rows, member_path(path, StructType::GetChildName(type, i)), wanted)) return true;
  }
  return false;
}

}  // namespace

Field new_column(Field given) {
  Inference inference{.decimal_marks = given.inference.decimal_marks};
  given.type = TypeGrowth(inference, given.inference, Growth::extend).adopt(given.type, "");
  given.inference = std::move(inference);
  return given;
}

Field grown_column(Field stored, const Field& given, Growth growth) {
  stored.type = TypeGrowth(stored.inference, given.inference, growth).grow(stored.type, given.type, "");
  return stored;
}

LogicalType known_type(const Field& stored) {
  return stored.inference.untyped.empty() ? stored.type : without_stand_ins(stored.type, "", stored.inference);
}

bool has_value_at(Vector& column, idx_t rows, const std::string& path) {
  Vector flat = flat_copy(column, rows);
  return has_value_below(flat, rows, "", path);
}

}  // namespace lakelet
