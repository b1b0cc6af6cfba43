// A column as storage knows it: by an id that no rename changes and no other column of its table ever takes.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "columnar/duckdb.h"

namespace lakelet {

/// Field ids count from 1.
using FieldId = std::int32_t;

/// What the data so far has shown of a column, or has left open. Later data may settle it.
struct Inference {
  /// The parts of the type that have had no value, and hold a stand-in meanwhile. A path is "" for the column itself,
  /// and goes on with ".name" in small letters for a struct's field and "[]" for a list's items.
  std::set<std::string> untyped{};
  /// Whether the scales of its decimals were taken from values, and so may grow.
  bool has_open_scale = false;
  /// The decimal marks that loaded files have shown: "", ".", "," or both.
  std::string decimal_marks{};
  /// Whether its TIMESTAMPTZ values were given in another zone than UTC. Only data says so; a table does not store it.
  bool has_offsets = false;

  bool operator==(const Inference&) const = default;
};

struct Field {
  FieldId id = 0;
  std::string name;
  LogicalType type;
  bool nullable = true;
  /// The column's default as a SQL expression. Empty if the default is NULL.
  std::string default_sql{};
  Inference inference{};
};

using Fields = std::vector<Field>;

inline Types types_of(const Fields& fields) {
  Types types;
  for (const Field& field : fields) types.push_back(field.type);
  return types;
}

inline duckdb::vector<std::string> names_of(const Fields& fields) {
  duckdb::vector<std::string> names;
  for (const Field& field : fields) names.push_back(field.name);
  return names;
}

/// The column in which a file stores its row ids. The id is the one that Iceberg reserves for them.
inline Field row_id_field() { return {2'147'483'540, "_row_id", LogicalType::UBIGINT, false}; }

/// Says whether a column of that name is the system's, and so hidden unless a query names it.
inline bool is_reserved_column(const std::string& name) {
  const auto reserved = {"_row_id", "_weight", "_freshness", "_change_kind", "_file"};
  return name.starts_with('_') &&
         std::ranges::any_of(reserved, [&](const char* word) { return StringUtil::CIEquals(name, word); });
}
constexpr const char* reserved_column_hint =
    "rename it: _row_id, _weight, _freshness, _change_kind and _file are reserved";

inline Fields with_row_id(Fields fields) {
  fields.push_back(row_id_field());
  return fields;
}

}  // namespace lakelet
