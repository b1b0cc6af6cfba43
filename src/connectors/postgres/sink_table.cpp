#include "connectors/postgres/sink_table.h"

#include "connectors/postgres/sink_values.h"
#include "lakelet/error.h"

namespace lakelet::postgres {
namespace {

constexpr const char* sink_table_query = R"(
  SELECT json_build_object(
    'schema', coalesce(nspname, nullif($3, ''), current_schema()), 'table', relname, 'kind', relkind,
    'has_contracts', to_regclass(quote_ident(coalesce(nspname, nullif($3, ''), current_schema())) || '.lakelet_sinks')
                     IS NOT NULL,
    'types', (SELECT coalesce(json_object_agg(attname, format_type(atttypid, atttypmod)), '{}') FROM pg_attribute
              WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
    'required', ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND attnotnull),
    'key_constraint', coalesce(conname, ''),
    'key', ARRAY(SELECT attname FROM unnest(conkey) WITH ORDINALITY AS k(number, place)
                 JOIN pg_attribute ON attrelid = c.oid AND attnum = number ORDER BY place),
    'row_index', (SELECT coalesce(min(indexrelid::regclass::text), '')
                  FROM pg_index JOIN pg_class i ON i.oid = indexrelid
                  WHERE indrelid = c.oid AND starts_with(i.relname, 'lakelet_rows_')))
  FROM (VALUES (coalesce(to_regclass($1), to_regclass($2)))) AS wanted(id)
  LEFT JOIN pg_class c ON c.oid = id
  LEFT JOIN pg_namespace n ON n.oid = relnamespace
  LEFT JOIN pg_constraint ON conrelid = id AND contype = 'p')";

}  // namespace

std::string row_hash(const std::vector<std::string>& columns, const std::string& prefix) {
  return fmt::format("hash_record_extended(ROW({}), 0)", quote_names(columns, prefix));
}

SinkTable::SinkTable(Server& server, const std::string& name) : server_(server), name_(ServerTableName::parse(name)) {
  const std::string as_spelled = ServerTableName::parse(name, /*folds=*/false).quoted();
  const Json found = parse_json(server.ask(sink_table_query, {name_.quoted(), as_spelled, name_.schema}, advice()),
                                "the server's catalog");
  if (found.at("schema").is_null())
    throw InvalidInputError("the connection's search path has no schema", "name one, as in public." + name);
  name_.schema = found.at("schema");
  has_contracts_table_ = found.at("has_contracts");
  exists_ = !found.at("table").is_null();
  if (!exists_) return;
  name_.table = found.at("table");
  if (found.at("kind") != "r" && found.at("kind") != "p")
    throw InvalidInputError(fmt::format("{} exists, and is not a table", name), "choose another name, or drop it");
  types_ = found.at("types");
  required_ = found.at("required");
  key_ = found.at("key");
  key_constraint_ = found.at("key_constraint");
  row_index_ = found.at("row_index");
  if (!has_contracts_table_) return;
  const std::string contract =
      server.ask(fmt::format("SELECT contract FROM {} WHERE target = $1::regclass", contracts_table()),
                 {name_.quoted()}, advice());
  if (!contract.empty()) contract_ = Contract::from_json(contract);
}

std::string SinkTable::command_to_disown() const {
  return fmt::format("DELETE FROM {} WHERE target = {}::regclass", contracts_table(), server_.quote_text(name()));
}

Advice SinkTable::advice() const {
  std::string grants = fmt::format("run: GRANT USAGE, CREATE ON SCHEMA {} TO {}",
                                   quote_name(name_.schema.empty() ? "public" : name_.schema), server_.role());
  if (has_contracts_table_) grants += fmt::format("; GRANT ALL ON {} TO {}", contracts_table(), server_.role());
  if (exists_) grants += fmt::format("; ALTER TABLE {} OWNER TO {}", name(), server_.role());
  return {{sql_state::no_privilege, grants},
          {sql_state::unfit_value, "change that value in the view, or cast its column to VARCHAR"},
          {sql_state::duplicate_key, "give the sink a pk that is unique in the view, or none"},
          {sql_state::null_value, "give every row of the view a value there, or give the sink no pk"}};
}

void SinkTable::create(const Fields& columns) {
  std::vector<std::string> definitions;
  for (const Field& column : columns) definitions.push_back(quote_name(column.name) + " " + server_type_of(column));
  server_.run(fmt::format("CREATE TABLE {} ({})", name(), fmt::join(definitions, ", ")), {}, advice());
}

void SinkTable::alter(const Fields& columns, const std::vector<std::string>& key) {
  std::vector<std::string> steps;
  if (key_ != key && !key_.empty()) {
    steps.push_back("DROP CONSTRAINT " + quote_name(key_constraint_));
    key_.clear();
  }
  for (const std::string& column : required_) {
    if (std::ranges::count(key, column) == 0)
      steps.push_back(fmt::format("ALTER {} DROP NOT NULL", quote_name(column)));
  }
  std::map<std::string, std::string> unwanted = types_;
  for (const Field& column : columns) {
    const std::string type = server_type_of(column);
    const auto known = unwanted.extract(column.name);
    if (!known) {
      steps.push_back(fmt::format("ADD {} {}", quote_name(column.name), type));
    } else if (known.mapped() != type) {
      steps.push_back(fmt::format("ALTER {} TYPE {} USING NULL", quote_name(column.name), type));
    }
  }
  for (const auto& [column, type] : unwanted) steps.push_back("DROP " + quote_name(column));
  if (!row_index_.empty() && (!steps.empty() || !key.empty()))
    server_.run("DROP INDEX " + std::exchange(row_index_, ""), {}, advice());
  for (const std::string& step : steps) server_.run(fmt::format("ALTER TABLE {} {}", name(), step), {}, advice());
}

void SinkTable::clear(const Fields& columns, const std::vector<std::string>& key) {
  if (!has_contracts_table_) {
    // Two sinks that start together would both create these.
    server_.run("SELECT pg_advisory_xact_lock(hashtextextended('lakelet_sinks', 0))");
    if (server_.ask("SELECT oid FROM pg_namespace WHERE nspname = $1", {name_.schema}).empty()) {
      const std::string creation = "CREATE SCHEMA " + quote_name(name_.schema);
      server_.run(creation, {},
                  {{sql_state::no_privilege, fmt::format("run: {} AUTHORIZATION {}", creation, server_.role())}});
    }
    server_.run(fmt::format("CREATE TABLE IF NOT EXISTS {} (target regclass PRIMARY KEY, contract text NOT NULL)",
                            contracts_table()),
                {}, advice());
  }
  if (!exists_) {
    server_.run(fmt::format("DELETE FROM {} WHERE target NOT IN (SELECT oid FROM pg_class)", contracts_table()), {},
                advice());
    return create(columns);
  }
  // After a TRUNCATE, a reader whose snapshot is older would see no rows at all.
  server_.run("DELETE FROM " + name(), {}, advice());
  alter(columns, key);
}

void SinkTable::index(const Fields& columns, const std::vector<std::string>& key) {
  if (!key.empty() && key_.empty()) {
    server_.run(fmt::format("ALTER TABLE {} ADD PRIMARY KEY ({}), REPLICA IDENTITY DEFAULT", name(), quote_names(key)),
                {}, advice());
  } else if (key.empty() && row_index_.empty()) {
    // Without a replica identity, a publication of all the database's tables would make our deletes fail.
    const std::string id = server_.ask("SELECT $1::regclass::oid", {name()});
    server_.run(fmt::format("CREATE INDEX lakelet_rows_{0} ON {1} ({2}); ALTER TABLE {1} REPLICA IDENTITY FULL", id,
                            name(), row_hash(names_of(columns))),
                {}, advice());
  }
  server_.run("ANALYZE " + name());
}

void SinkTable::store(const Contract& contract) {
  server_.run(fmt::format("INSERT INTO {} VALUES ($1::regclass, $2) ON CONFLICT (target) DO UPDATE SET contract = $2",
                          contracts_table()),
              {name(), contract.to_json()}, advice());
}

}  // namespace lakelet::postgres
