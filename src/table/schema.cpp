#include "table/schema.h"

#include <duckdb/planner/expression_binder.hpp>
#include <ranges>

#include "base/errors.h"
#include "base/limits.h"
#include "columnar/casts/widening.h"
#include "columnar/type_json.h"

namespace lakelet {

namespace {

/// Returns `fields.size()` if the field is not there. Ids mostly ascend, so a binary search is tried first.
std::size_t position_of_field(FieldId id, const Fields& fields) {
  std::size_t first = 0;
  for (std::size_t end = fields.size(); first < end;) {
    const std::size_t middle = (first + end) / 2;
    if (fields[middle].id < id) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  if (first < fields.size() && fields[first].id == id) return first;
  return static_cast<std::size_t>(std::ranges::find(fields, id, &Field::id) - fields.begin());
}

bool has_more_levels(const LogicalType& type, unsigned levels) {
  const auto is_too_deep = [&](const LogicalType& inner) { return levels == 0 || has_more_levels(inner, levels - 1); };
  switch (type.InternalType()) {
    case PhysicalType::LIST:
      return is_too_deep(ListType::GetChildType(type));
    case PhysicalType::ARRAY:
      return is_too_deep(duckdb::ArrayType::GetChildType(type));
    case PhysicalType::STRUCT:
      return std::ranges::any_of(StructType::GetChildTypes(type) | std::views::values, is_too_deep);
    default:
      return false;
  }
}

void check_limits(const std::string& table_name, const Schema& schema, const Field& added) {
  if (schema.fields.size() >= limit::columns) {
    throw LimitError(fmt::format("{} would have over {} columns", table_name, limit::columns),
                     "keep the values in a MAP or a list, or split the table");
  }
  if (has_more_levels(added.type, limit::type_levels)) {
    throw LimitError(
        fmt::format("column {} of {} has a type of over {} levels", added.name, table_name, limit::type_levels),
        "flatten it, or keep it as JSON text");
  }
}

/// Like `add_field`, for a field whose name has already been checked.
const Field& add_named_field(const std::string& table_name, Schema& schema, Field field) {
  check_limits(table_name, schema, field);
  field.id = schema.next_field_id++;
  // The type is the one that will be read back from the log; a column of bare NULLs is an INTEGER, as in DuckDB.
  field.type = type_from_json(type_to_json(duckdb::ExpressionBinder::ExchangeNullType(field.type)));
  auto place = schema.fields.end();
  while (place != schema.fields.begin() && is_reserved_column(place[-1].name)) --place;
  return *schema.fields.insert(place, std::move(field));
}

}  // namespace

const Field* Schema::find(FieldId id) const {
  const std::size_t position = position_of_field(id, fields);
  return position == fields.size() ? nullptr : &fields[position];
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

std::vector<FieldIds> Schema::unique_keys() const {
  std::vector<FieldIds> keys;
  if (key_kind == KeyKind::primary) keys.push_back(pk);
  for (const IndexDefinition& index : indexes) {
    const auto is_it = [&](const FieldIds& key) { return std::ranges::is_permutation(key, index.fields); };
    if (index.is_unique && std::ranges::none_of(keys, is_it)) keys.push_back(index.fields);
  }
  return keys;
}

bool Schema::needs_runs(const IndexDefinition& index) const {
  const FieldIds key = unique_key();
  return index.is_unique ? index.fields != key : std::ranges::mismatch(index.fields, key).in1 != index.fields.end();
}

bool Schema::is_unique(const FieldIds& ids) const {
  return std::ranges::any_of(indexes,
                             [&](const IndexDefinition& index) { return index.is_unique && index.fields == ids; });
}

void check_column_name(const std::string& table_name, const Schema& schema, const std::string& name) {
  if (name.empty() || is_reserved_column(name) || name.find('\0') != std::string::npos) {
    throw InvalidInputError(fmt::format("{} cannot have a column named {:?}", table_name, name), reserved_column_hint);
  }
  if (schema.find(name) != nullptr) {
    throw InvalidInputError(fmt::format("{} would have two columns named {}", table_name, name), "rename one of them");
  }
}

const Field& add_field(const std::string& table_name, Schema& schema, Field field) {
  check_column_name(table_name, schema, field.name);
  return add_named_field(table_name, schema, std::move(field));
}

Schema make_schema(const std::string& table_name, Fields fields, const std::vector<std::string>& pk) {
  if (fields.empty()) {
    throw InvalidInputError(fmt::format("{} would have no column", table_name), "give it a schema, or some rows");
  }
  Schema schema;
  duckdb::case_insensitive_set_t names;
  for (Field& field : fields) {
    // Searching the schema for each name would take long in a wide one.
    check_column_name(table_name, names.insert(field.name).second ? Schema() : schema, field.name);
    add_named_field(table_name, schema, std::move(field));
  }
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

bool same_constraints(const Schema& a, const Schema& b) {
  return &a == &b || (same_columns(a, b) && a.checks == b.checks && a.indexes == b.indexes &&
                      std::ranges::equal(a.fields, b.fields, [](const Field& x, const Field& y) {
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
    positions.push_back(position_of_field(id, fields));
    invariant(positions.back() < fields.size(), "the rows include each field that is needed");
  }
  return positions;
}

bool can_widen_column(const Schema& schema, const Field& field, const LogicalType& type) {
  const auto has_it = [&](const IndexDefinition& index) { return contains(index.fields, field.id); };
  const bool is_compared = contains(schema.pk, field.id) || contains(schema.layout.partition_by, field.id) ||
                           std::ranges::any_of(schema.indexes, has_it);
  return is_compared ? widening_keeps_bytes(field.type, type) : can_widen(field.type, type);
}

std::vector<std::string> names_of(const Schema& schema, const FieldIds& ids) { return names_of(schema.select(ids)); }

FieldIds ids_of(const Fields& fields) {
  FieldIds ids;
  for (const Field& field : fields) ids.push_back(field.id);
  return ids;
}

}  // namespace lakelet
