#include "table/schema.h"

#include <duckdb/planner/expression_binder.hpp>

#include "base/errors.h"
#include "columnar/type_json.h"

namespace lakelet {

using duckdb::StringUtil;

const Field* Schema::find(FieldId id) const {
  const auto found = std::ranges::find(fields, id, &Field::id);
  return found == fields.end() ? nullptr : &*found;
}

const Field* Schema::find(const std::string& name) const {
  const auto found =
      std::ranges::find_if(fields, [&](const Field& field) { return StringUtil::CIEquals(field.name, name); });
  return found == fields.end() ? nullptr : &*found;
}

const Field& Schema::field(FieldId id) const {
  const Field* found = find(id);
  invariant(found != nullptr, "a field id belongs to its table");
  return *found;
}

const Field& Schema::named(const std::string& name, const std::string& table_name) const {
  if (const Field* found = find(name)) return *found;
  std::vector<std::string> names;
  for (const Field& known : visible_fields()) names.push_back(known.name);
  throw InvalidInputError(fmt::format("{} has no column named {}", table_name, name),
                          fmt::format("its columns are {}", fmt::join(names, ", ")));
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

void check_column_name(const std::string& table_name, const Schema& schema, const std::string& name) {
  if (name.empty() || is_reserved_column(name) || name.find('\0') != std::string::npos) {
    throw InvalidInputError(fmt::format("{} cannot have a column named {:?}", table_name, name),
                            "rename it: _row_id, _weight, _freshness, _change_kind and _file are reserved");
  }
  if (schema.find(name) != nullptr) {
    throw InvalidInputError(fmt::format("{} would have two columns named {}", table_name, name), "rename one of them");
  }
}

const Field& add_field(const std::string& table_name, Schema& schema, Field field) {
  check_column_name(table_name, schema, field.name);
  field.id = schema.next_field_id++;
  // The type is the one that will be read back from the log; a column of bare NULLs is an INTEGER, as in DuckDB.
  field.type = type_from_json(type_to_json(duckdb::ExpressionBinder::ExchangeNullType(field.type)));
  auto place = schema.fields.end();
  while (place != schema.fields.begin() && is_reserved_column(place[-1].name)) --place;
  return *schema.fields.insert(place, std::move(field));
}

Schema make_schema(const std::string& table_name, Fields fields, const std::vector<std::string>& pk) {
  if (fields.empty()) {
    throw InvalidInputError(fmt::format("{} would have no column", table_name), "give it a schema, or some rows");
  }
  Schema schema;
  for (Field& field : fields) add_field(table_name, schema, std::move(field));
  for (const std::string& name : pk) {
    const Field* found = schema.find(name);
    if (found == nullptr || contains(schema.pk, found->id)) {
      throw InvalidInputError(fmt::format("the primary key of {} names {}, which is {}", table_name, name,
                                          found == nullptr ? "not one of its columns" : "already in it"),
                              "list each column of the key once");
    }
    schema.fields[static_cast<std::size_t>(found - schema.fields.data())].nullable = false;
    schema.pk.push_back(found->id);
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

bool same_rules(const Schema& a, const Schema& b) {
  return &a == &b || (same_columns(a, b) && std::ranges::equal(a.fields, b.fields, [](const Field& x, const Field& y) {
                        return x.nullable == y.nullable && x.default_sql == y.default_sql;
                      }));
}

Checksum fingerprint_of(const Fields& fields) {
  std::string text;
  for (const Field& field : fields) {
    text += fmt::format("{} {} {}{}", field.id, field.name.size(), field.name, type_to_json(field.type).dump());
  }
  return checksum(text);
}

bool overlap(const FieldIds& a, const FieldIds& b) { return std::ranges::find_first_of(a, b) != a.end(); }

std::vector<idx_t> positions_of(const FieldIds& ids, const Fields& fields) {
  std::vector<idx_t> positions;
  for (const FieldId id : ids) {
    positions.push_back(static_cast<idx_t>(std::ranges::find(fields, id, &Field::id) - fields.begin()));
    invariant(positions.back() < fields.size(), "the rows include each field that is needed");
  }
  return positions;
}

FieldIds ids_of(const Fields& fields) {
  FieldIds ids;
  for (const Field& field : fields) ids.push_back(field.id);
  return ids;
}

}  // namespace lakelet
