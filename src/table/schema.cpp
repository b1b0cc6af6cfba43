#include "table/schema.h"

#include <duckdb/planner/expression_binder.hpp>

#include "base/errors.h"
#include "columnar/type_json.h"

namespace lakelet {

using duckdb::StringUtil;

const Field& Schema::field(FieldId id) const {
  const auto found = std::ranges::find(fields, id, &Field::id);
  invariant(found != fields.end(), "a field id belongs to its table");
  return *found;
}

Fields Schema::select(const FieldIds& ids) const {
  Fields selected;
  for (const FieldId id : ids) selected.push_back(field(id));
  return selected;
}

Fields Schema::visible_fields() const {
  Fields visible = fields;
  std::erase_if(visible, [](const Field& field) { return is_reserved_column(field.name); });
  return visible;
}

Fields Schema::key_fields() const { return key_kind == KeyKind::row ? fields : select(pk); }

bool is_reserved_column(const std::string& name) {
  const auto reserved = {"_row_id", "_weight", "_freshness", "_change_kind", "_file"};
  return name.starts_with('_') &&
         std::ranges::any_of(reserved, [&](const char* word) { return StringUtil::CIEquals(name, word); });
}

Schema make_schema(const std::string& table_name, Fields fields, const std::vector<std::string>& pk) {
  if (fields.empty()) {
    throw InvalidInputError(fmt::format("{} would have no column", table_name), "give it a schema, or some rows");
  }
  Schema schema{std::move(fields)};
  duckdb::case_insensitive_map_t<Field*> by_name;
  for (Field& field : schema.fields) {
    if (field.name.empty() || is_reserved_column(field.name)) {
      throw InvalidInputError(fmt::format("{} cannot have a column named \"{}\"", table_name, field.name),
                              "rename it: _row_id, _weight, _freshness, _change_kind and _file are reserved");
    }
    if (!by_name.emplace(field.name, &field).second) {
      throw InvalidInputError(fmt::format("{} has two columns named {}", table_name, field.name), "rename one of them");
    }
    field.id = schema.next_field_id++;
    // The type is the one that will be read back from the log; a column of bare NULLs is an INTEGER, as in DuckDB.
    field.type = type_from_json(type_to_json(duckdb::ExpressionBinder::ExchangeNullType(field.type)));
  }
  for (const std::string& name : pk) {
    const auto found = by_name.find(name);
    if (found == by_name.end() || std::ranges::count(schema.pk, found->second->id) != 0) {
      throw InvalidInputError(fmt::format("the primary key of {} names {}, which is {}", table_name, name,
                                          found == by_name.end() ? "not one of its columns" : "already in it"),
                              "list each column of the key once");
    }
    found->second->nullable = false;
    schema.pk.push_back(found->second->id);
    schema.key_kind = KeyKind::primary;
  }
  return schema;
}

bool same_columns(const Schema& a, const Schema& b) {
  return a.key_kind == b.key_kind && a.pk == b.pk &&
         std::ranges::equal(a.fields, b.fields, [](const Field& x, const Field& y) {
           return x.id == y.id && x.name == y.name && same_type(x.type, y.type);
         });
}

FieldIds ids_of(const Fields& fields) {
  FieldIds ids;
  for (const Field& field : fields) ids.push_back(field.id);
  return ids;
}

}  // namespace lakelet
