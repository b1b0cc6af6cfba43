#include "adbc/metadata.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "adbc/errors.h"

namespace lakelet::adbc {
namespace {

constexpr std::array table_types{"BASE TABLE", "MATERIALIZED VIEW", "VIEW"};

// The parameters are the depth, the patterns for the catalog, schema, table and column, and the types of table.
constexpr const char* objects_query = R"(
  WITH columns AS (
    SELECT schema_name, table_name, list({
        column_name: column_name, ordinal_position: column_index::INTEGER, remarks: comment::VARCHAR,
        xdbc_data_type: NULL::SMALLINT, xdbc_type_name: data_type, xdbc_column_size: numeric_precision::INTEGER,
        xdbc_decimal_digits: numeric_scale::SMALLINT, xdbc_num_prec_radix: numeric_precision_radix::SMALLINT,
        xdbc_nullable: is_nullable::SMALLINT, xdbc_column_def: column_default, xdbc_sql_data_type: NULL::SMALLINT,
        xdbc_datetime_sub: NULL::SMALLINT, xdbc_char_octet_length: NULL::INTEGER,
        xdbc_is_nullable: CASE WHEN is_nullable THEN 'YES' ELSE 'NO' END, xdbc_scope_catalog: NULL::VARCHAR,
        xdbc_scope_schema: NULL::VARCHAR, xdbc_scope_table: NULL::VARCHAR, xdbc_is_autoincrement: false,
        xdbc_is_generatedcolumn: false} ORDER BY column_index) AS items
    FROM system.main.duckdb_columns() WHERE $1 = 0 AND database_name = 'lakelet' AND column_name LIKE $5 GROUP BY ALL),
  constraints AS (
    SELECT schema_name, table_name, list({
        constraint_name: constraint_name, constraint_type: constraint_type,
        constraint_column_names: constraint_column_names,
        constraint_column_usage: NULL::STRUCT(fk_catalog VARCHAR, fk_db_schema VARCHAR, fk_table VARCHAR,
                                              fk_column_name VARCHAR)[]} ORDER BY constraint_index) AS items
    FROM system.main.duckdb_constraints()
    WHERE $1 = 0 AND database_name = 'lakelet' AND constraint_type <> 'NOT NULL' GROUP BY ALL),
  tables AS (
    SELECT schema_name, list({
        table_name: table_name, table_type: table_type,
        table_columns: CASE WHEN $1 = 0 THEN coalesce(columns.items, []) END,
        table_constraints: CASE WHEN $1 = 0 THEN coalesce(constraints.items, []) END} ORDER BY table_name) AS items
    FROM (SELECT table_schema AS schema_name, table_name, table_type FROM system.information_schema.tables
          WHERE $1 IN (0, 3) AND table_catalog = 'lakelet' AND table_name LIKE $4
            AND list_contains(string_split($6, ','), table_type))
    LEFT JOIN columns USING (schema_name, table_name) LEFT JOIN constraints USING (schema_name, table_name)
    GROUP BY ALL),
  schemas AS (
    SELECT list({db_schema_name: schema_name,
                 db_schema_tables: CASE WHEN $1 IN (0, 3) THEN coalesce(tables.items, []) END}
                ORDER BY schema_name) AS items
    FROM system.main.duckdb_schemas() LEFT JOIN tables USING (schema_name)
    WHERE database_name = 'lakelet' AND schema_name LIKE $3)
  SELECT 'lakelet' AS catalog_name, CASE WHEN $1 <> 1 THEN coalesce(items, []) END AS catalog_db_schemas
  FROM schemas WHERE 'lakelet' LIKE $2)";

constexpr const char* table_query = R"(
  SELECT table_schema || '.' || table_name, table_catalog = 'lakelet' AND table_type <> 'VIEW'
  FROM system.information_schema.tables
  WHERE lower($1) IN ('', table_catalog) AND lower(table_schema) = lower(coalesce(nullif($2, ''), 'main'))
    AND lower(table_name) = lower($3) ORDER BY table_catalog = 'temp')";

/// SQL cannot say that a field is never NULL, nor name the items of a list. Some drivers' managers compare both.
void conform_to_adbc(ArrowSchema& type) {
  constexpr std::array<std::string_view, 7> required{
      "table_name", "table_type",    "column_name", "constraint_type", "constraint_column_names",
      "fk_table",   "fk_column_name"};
  for (ArrowSchema* child : std::span(type.children, static_cast<std::size_t>(type.n_children))) {
    if (std::string_view(type.format) == "+l") NANOARROW_THROW_NOT_OK(ArrowSchemaSetName(child, "item"));
    if (std::ranges::count(required, child->name) != 0) child->flags &= ~ARROW_FLAG_NULLABLE;
    conform_to_adbc(*child);
  }
}

UniqueSchema info_schema() {
  UniqueSchema schema = empty_struct(2);
  set_field(schema->children[0], "info_name", NANOARROW_TYPE_UINT32, false);
  ArrowSchema* value = schema->children[1];
  NANOARROW_THROW_NOT_OK(ArrowSchemaSetTypeUnion(value, NANOARROW_TYPE_DENSE_UNION, 6));
  NANOARROW_THROW_NOT_OK(ArrowSchemaSetName(value, "info_value"));
  set_field(value->children[0], "string_value", NANOARROW_TYPE_STRING);
  set_field(value->children[1], "bool_value", NANOARROW_TYPE_BOOL);
  set_field(value->children[2], "int64_value", NANOARROW_TYPE_INT64);
  set_field(value->children[3], "int32_bitmask", NANOARROW_TYPE_INT32);
  set_field(set_field(value->children[4], "string_list", NANOARROW_TYPE_LIST)->children[0], "item",
            NANOARROW_TYPE_STRING);
  ArrowSchema* entry = set_field(value->children[5], "int32_to_int32_list_map", NANOARROW_TYPE_MAP)->children[0];
  set_field(entry->children[0], "key", NANOARROW_TYPE_INT32, false);
  set_field(set_field(entry->children[1], "value", NANOARROW_TYPE_LIST)->children[0], "item", NANOARROW_TYPE_INT32);
  return schema;
}

/// A stream of one batch. `fill` appends its rows.
ArrowStream build_stream(const UniqueSchema& schema, const std::function<void(ArrowArray* rows)>& fill) {
  UniqueArray rows;
  NANOARROW_THROW_NOT_OK(ArrowArrayInitFromSchema(rows.get(), schema.get(), nullptr));
  NANOARROW_THROW_NOT_OK(ArrowArrayStartAppending(rows.get()));
  fill(rows.get());
  NANOARROW_THROW_NOT_OK(ArrowArrayFinishBuildingDefault(rows.get(), nullptr));
  return make_stream(*schema.get(), std::move(rows));
}

/// The alternatives are in the order of the first members of ADBC's union.
using InfoValue = std::variant<std::string, bool, std::int64_t>;

void append_info(ArrowArray* rows, std::uint32_t code, const InfoValue& value) {
  NANOARROW_THROW_NOT_OK(ArrowArrayAppendUInt(rows->children[0], code));
  ArrowArray* member = rows->children[1]->children[value.index()];
  if (const auto* text = std::get_if<std::string>(&value)) {
    NANOARROW_THROW_NOT_OK(ArrowArrayAppendString(member, ArrowCharView(text->c_str())));
  } else {
    const auto* is_true = std::get_if<bool>(&value);
    const std::int64_t number = is_true != nullptr ? std::int64_t{*is_true} : std::get<std::int64_t>(value);
    NANOARROW_THROW_NOT_OK(ArrowArrayAppendInt(member, number));
  }
  NANOARROW_THROW_NOT_OK(ArrowArrayFinishUnionElement(rows->children[1], static_cast<std::int8_t>(value.index())));
  NANOARROW_THROW_NOT_OK(ArrowArrayFinishElement(rows));
}

}  // namespace

ArrowStream driver_info(std::optional<std::span<const std::uint32_t>> codes) {
  const std::map<std::uint32_t, InfoValue> known{{ADBC_INFO_VENDOR_NAME, "Lakelet"},
                                                 {ADBC_INFO_VENDOR_VERSION, library_version()},
                                                 {ADBC_INFO_VENDOR_SQL, true},
                                                 {ADBC_INFO_VENDOR_SUBSTRAIT, false},
                                                 {ADBC_INFO_DRIVER_NAME, "ADBC Lakelet Driver"},
                                                 {ADBC_INFO_DRIVER_VERSION, library_version()},
                                                 {ADBC_INFO_DRIVER_ARROW_VERSION, "nanoarrow " NANOARROW_VERSION},
                                                 {ADBC_INFO_DRIVER_ADBC_VERSION, std::int64_t{ADBC_VERSION_1_1_0}}};
  return build_stream(info_schema(), [&](ArrowArray* rows) {
    for (const auto& [code, value] : known) {
      if (!codes || std::ranges::count(*codes, code) != 0) append_info(rows, code, value);
    }
  });
}

ArrowStream list_objects(Connection& connection, const ObjectFilter& filter) {
  if (filter.depth < ADBC_OBJECT_DEPTH_ALL || filter.depth > ADBC_OBJECT_DEPTH_TABLES)
    throw InvalidInputError(fmt::format("the depth cannot be {}", filter.depth), "give one of ADBC_OBJECT_DEPTH_*");
  std::vector<std::string> types(table_types.begin(), table_types.end());
  if (filter.table_types)
    std::erase_if(types, [&](const std::string& type) { return std::ranges::count(*filter.table_types, type) == 0; });
  const std::vector<Parameter> parameters{std::int64_t{filter.depth},  filter.catalog.value_or("%"),
                                          filter.schema.value_or("%"), filter.table.value_or("%"),
                                          filter.column.value_or("%"), fmt::to_string(fmt::join(types, ","))};
  ArrowStream rows = connection.sql(objects_query, parameters).to_arrow();
  UniqueSchema schema = copy_of(*schema_of(rows).get());
  conform_to_adbc(*schema.get());
  return with_schema(std::move(schema), std::move(rows));
}

ArrowStream list_table_types() {
  UniqueSchema schema = empty_struct(1);
  set_field(schema->children[0], "table_type", NANOARROW_TYPE_STRING, false);
  return build_stream(schema, [](ArrowArray* rows) {
    for (const char* type : table_types) {
      NANOARROW_THROW_NOT_OK(ArrowArrayAppendString(rows->children[0], ArrowCharView(type)));
      NANOARROW_THROW_NOT_OK(ArrowArrayFinishElement(rows));
    }
  });
}

UniqueSchema table_schema(Connection& connection, const OptionValue& catalog, const OptionValue& schema,
                          const std::string& table) {
  std::string name = quote_name(table);
  for (const OptionValue& part : {schema, catalog}) {
    if (part && !part->empty()) name.insert(0, quote_name(*part) + ".");
  }
  // A query would also take the name of a file.
  const std::vector<Parameter> parts{catalog.value_or(""), schema.value_or(""), table};
  OptionValue found;
  bool is_stored = false;
  connection.sql(table_query, parts).for_each_row([&](Result::TextRow row) {
    found = row[0];
    is_stored = row[1] == "true";
  });
  if (!found) throw NotFoundError("there is no table or view named " + name, "check the name");
  ArrowStream rows;
  // A query counts as having read the table's rows, so that any write to them would conflict with the transaction.
  if (is_stored) {
    connection.in_transaction([&](Transaction& transaction) { rows = transaction.describe(*found).scan().to_arrow(); });
  } else {
    rows = connection.sql("FROM " + name + " LIMIT 0", std::vector<Parameter>()).to_arrow();
  }
  return schema_of(rows);
}

}  // namespace lakelet::adbc
