#include "connectors/postgres/table_shape.h"

#include <duckdb/common/type_visitor.hpp>

#include "connectors/postgres/text_values.h"
#include "lakelet/suggestion.h"
#include "query/row_expressions.h"

namespace lakelet::postgres {
namespace {

// $1 lists two spellings for each table. A leaf's `key` is what the log has of an old row, unless it has all of it.
constexpr const char* shapes_query = R"(
  SELECT (
    WITH RECURSIVE tree(id, attached_by) AS (
      VALUES (c.oid, '')
      UNION ALL
      SELECT inhrelid, concat(attached_by, ' ', i.xmin, CASE WHEN inhdetachpending THEN '-' END)
      FROM tree JOIN pg_inherits i ON inhparent = id),
    keys AS (
      SELECT indrelid, indisprimary, indisreplident, indimmediate,
        coalesce((SELECT min(oid) FROM pg_constraint WHERE conrelid = indrelid AND conindid = indexrelid),
                 indexrelid)::int8 AS id,
        ARRAY(SELECT attname FROM unnest(indkey) WITH ORDINALITY AS k(number, place)
              JOIN pg_attribute ON attrelid = indrelid AND attnum = number
              WHERE place <= indnkeyatts ORDER BY place) AS columns
      FROM tree JOIN pg_index ON indrelid = id WHERE (indisprimary OR indisreplident) AND indisvalid)
    SELECT json_build_object(
      'id', c.oid::int8, 'name', format('%s.%I', relnamespace::regnamespace, relname), 'owner', relowner::regrole,
      'kind', relkind, 'width', relnatts,
      'database', (SELECT concat(system_identifier, '/', d.oid) FROM pg_control_system(), pg_database d
                   WHERE datname = current_database()),
      'columns', ARRAY(
        SELECT json_build_object('name', attname, 'number', attnum, 'type', atttypid::int8, 'modifier', atttypmod,
                                 'dimensions', attndims, 'altered_by', xmin::text, 'generated', attgenerated,
                                 'fills', atthasmissing)
        FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
      'keys', ARRAY(SELECT to_json(keys) FROM keys WHERE indrelid = c.oid ORDER BY indisprimary DESC),
      'leaves', ARRAY(
        SELECT json_build_object(
          'id', id::int8, 'name', format('%s.%I', l.relnamespace::regnamespace, l.relname), 'attached_by', attached_by,
          'is_logged', l.relkind = 'r' AND l.relpersistence = 'p', 'file', l.relfilenode::int8,
          'is_empty', CASE WHEN $2 AND id <> c.oid THEN pg_relation_size(id) = 0 END IS TRUE,
          'is_full', l.relreplident = 'f',
          'key', coalesce((SELECT columns FROM keys WHERE indrelid = l.oid AND indimmediate AND
                           CASE l.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END), '{}'))
        FROM tree JOIN pg_class l ON l.oid = id WHERE l.relkind <> 'p'))
    WHERE c.oid IS NOT NULL)
  FROM json_array_elements($1) WITH ORDINALITY AS wanted(spellings, place)
  LEFT JOIN pg_class c ON c.oid = coalesce(to_regclass(spellings->>0), to_regclass(spellings->>1))
  ORDER BY place)";

using Names = std::vector<std::string>;

void read_leaves(const Json& table, TableShape& shape) {
  if (table.at("kind") != "r" && !shape.is_partitioned) {
    throw InvalidInputError(fmt::format("{} is not a table, so the server's log does not have its changes", shape.name),
                            "add the tables that it reads as sources, and write it as a view of the lake");
  }
  if (!shape.is_partitioned && table.at("leaves").size() > 1) {
    throw InvalidInputError(fmt::format("other tables inherit from {}", shape.name),
                            "add those as sources, and unite them in a view");
  }
  for (const Json& leaf : table.at("leaves")) {
    shape.leaves[leaf.at("id")] = {leaf.at("attached_by"), leaf.at("file"), leaf.at("is_empty")};
    if (leaf.at("is_logged")) continue;
    const std::string name = leaf.at("name");
    throw InvalidInputError(fmt::format("{} is unlogged or foreign, so the server's log lacks its changes", name),
                            fmt::format("run: ALTER TABLE {} SET LOGGED", name));
  }
}

/// The source's key is the first of the table's own that the log has for each leaf.
void choose_key(const Json& table, const Names& unlogged, TableShape& shape) {
  const auto is_unlogged = [&](const std::string& column) { return std::ranges::count(unlogged, column) != 0; };
  const auto leaves_without = [&](const Names& key) {
    Names names;
    for (const Json& leaf : table.at("leaves")) {
      if (!leaf.at("is_full") && (key.empty() || !std::ranges::is_permutation(leaf.at("key").get<Names>(), key)))
        names.push_back(leaf.at("name"));
    }
    return names;
  };
  for (const Json& candidate : table.at("keys")) {
    const Names key = candidate.at("columns");
    if (!leaves_without(key).empty() || std::ranges::any_of(key, is_unlogged)) continue;
    shape.has_primary_key = candidate.at("indisprimary");
    shape.key = key;
    shape.key_id = candidate.at("id");
    shape.is_followed_by_key = candidate.at("indimmediate");
    return;
  }
  for (const std::string& leaf : leaves_without({}))
    shape.identity_remedy += fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL; ", leaf);
}

void check_column_exists(const Json& table, const std::string& column, const char* setting) {
  Names names;
  for (const Json& one : table.at("columns")) names.push_back(one.at("name"));
  if (std::ranges::count(names, column) != 0) return;
  throw InvalidInputError(
      fmt::format("{} names {}, but {} has no such column", setting, column, table.at("name").get<std::string>()),
      suggest(column, names, fmt::format("it has {}", fmt::join(names, ", "))));
}

LogicalType given_type(ClientContext& context, const std::string& column, const std::string& text) {
  const LogicalType type = parse_type(context, text, column);
  // The server has not checked that the values of any other type are JSON.
  if (is_readable_from_text(type) && !duckdb::TypeVisitor::Contains(type, std::mem_fn(&LogicalType::IsJSONType)))
    return type;
  throw InvalidInputError(fmt::format("column {} cannot be read as {}", column, type.ToString()),
                          "read it as VARCHAR, and cast it in a view");
}

class ShapeReader {
 public:
  ShapeReader(const Server& server, ClientContext& context, const ServerTypes& types)
      : logs_stored_columns_(server.version() >= 180000), context_(context), types_(types) {}

  TableShape read(const Json& table, const PostgresSourceOptions& options) {
    TableShape shape{.table_id = fmt::format("{}/{}", table.at("database").get<std::string>(), table.at("id").dump()),
                     .id = table.at("id"),
                     .name = table.at("name"),
                     .owner = table.at("owner"),
                     .is_partitioned = table.at("kind") == "p",
                     .width = table.at("width"),
                     .is_narrowed = options.columns.has_value()};
    read_leaves(table, shape);
    for (const std::string& column : options.columns.value_or(Names())) check_column_exists(table, column, "columns");
    for (const auto& [column, type] : options.types) check_column_exists(table, column, "types");
    Names unlogged;
    for (const Json& column : table.at("columns")) {
      const std::string name = column.at("name");
      const bool is_logged = column.at("generated") == "" || (column.at("generated") == "s" && logs_stored_columns_);
      if (!is_logged) unlogged.push_back(name);
      if (options.columns && std::ranges::count(*options.columns, name) == 0) continue;
      if (is_logged) {
        add_column(column, options, shape);
      } else if (options.columns) {
        throw InvalidInputError(fmt::format("the server's log lacks the generated column {}", name),
                                "leave it out of columns, and compute it in a view");
      }
    }
    choose_key(table, unlogged, shape);
    check_columns(table, unlogged, shape);
    if (!options.columns) shape.unlogged_columns = unlogged;
    return shape;
  }

 private:
  void add_column(const Json& column, const PostgresSourceOptions& options, TableShape& shape) {
    const ServerColumn& added = shape.columns.emplace_back(ServerColumn{
        column.at("name"), column.at("number"), column.at("type"), column.at("altered_by"), column.at("fills")});
    const auto given = options.types.find(added.name);
    shape.fields.push_back({0, added.name,
                            given != options.types.end()
                                ? given_type(context_, added.name, given->second)
                                : types_.in_lake(added.type, column.at("modifier"), column.at("dimensions"))});
    types_.add_marks(added.type, shape.type_marks);
    shape.reads_generated = shape.reads_generated || column.at("generated") != "";
  }

  void check_columns(const Json& table, const Names& unlogged, const TableShape& shape) const {
    if (shape.columns.empty()) throw InvalidInputError(shape.name + " has no column to read", "give it one");
    duckdb::case_insensitive_set_t names;
    for (const ServerColumn& column : shape.columns) {
      if (names.insert(column.name).second && !is_reserved_column(column.name)) continue;
      throw InvalidInputError(
          fmt::format("a lake cannot have the column {} of {}, whose name is {}", column.name, shape.name,
                      is_reserved_column(column.name) ? "reserved" : "another's but for its case"),
          "rename it, or leave it out with columns");
    }
    for (const std::string& column : shape.key) {
      if (std::ranges::count(shape.columns, column, &ServerColumn::name) != 0) continue;
      throw InvalidInputError(fmt::format("columns lacks {}, which is in the key of {}", column, shape.name), "add it");
    }
    const auto is_full = [](const Json& leaf) { return leaf.at("is_full").get<bool>(); };
    if (logs_stored_columns_ && !unlogged.empty() && std::ranges::any_of(table.at("leaves"), is_full)) {
      throw InvalidInputError(
          fmt::format(
              "{} has REPLICA IDENTITY FULL and the virtual column {}, so publishing it would make its updates fail",
              shape.name, unlogged[0]),
          fmt::format("give it a primary key, and run: ALTER TABLE {} REPLICA IDENTITY DEFAULT", shape.name));
    }
  }

  bool logs_stored_columns_;
  ClientContext& context_;
  const ServerTypes& types_;
};

}  // namespace

std::vector<TableShape> read_shapes(Server& server, ClientContext& context, const std::vector<WantedTable>& tables,
                                    LeafSizes sizes) {
  Json spellings = Json::array();
  std::set<std::string> schemas;
  for (const WantedTable& table : tables) {
    const std::string schema = ServerTableName::parse(table.name).schema;
    if (!schema.empty()) schemas.insert(quote_name(schema));
    spellings.push_back(Json::array(
        {ServerTableName::parse(table.name).quoted(), ServerTableName::parse(table.name, /*folds=*/false).quoted()}));
  }
  const ServerAnswer answer =
      server.run(shapes_query, {spellings.dump(), sizes == LeafSizes::read ? "t" : "f"},
                 {{sql_state::no_privilege,
                   fmt::format("run: GRANT USAGE ON SCHEMA {} TO {}", fmt::join(schemas, ", "), server.role())}});
  std::vector<Json> found;
  std::set<ObjectId> type_ids;
  for (const auto& row : answer.rows) {
    if (row[0].empty()) {
      throw NotFoundError(fmt::format("the database has no table named {}", tables[found.size()].name),
                          "check the name, its schema and the connection's dbname; or remove the source");
    }
    for (const Json& column : found.emplace_back(parse_json(row[0], "the server's catalog")).at("columns"))
      type_ids.insert(column.at("type").get<ObjectId>());
  }
  const ServerTypes types(server, type_ids);
  ShapeReader reader(server, context, types);
  std::vector<TableShape> shapes;
  shapes.reserve(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) shapes.push_back(reader.read(found[i], tables[i].options));
  return shapes;
}

void check_replica_identity(const TableShape& shape) {
  if (shape.identity_remedy.empty()) return;
  throw InvalidInputError(
      fmt::format("{} has no replica identity, and the server refuses to update such a table once it is published",
                  shape.name),
      fmt::format("run: {}or give it a primary key and REPLICA IDENTITY DEFAULT", shape.identity_remedy));
}

}  // namespace lakelet::postgres
