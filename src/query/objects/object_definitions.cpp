#include "query/objects/object_definitions.h"

#include <duckdb/main/query_result.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_binder.hpp>

#include "base/limits.h"
#include "catalog/objects/comments.h"
#include "catalog/objects/dependencies.h"
#include "catalog/objects/sql_names.h"
#include "query/definitions.h"
#include "query/fingerprint.h"
#include "query/objects/object_entries.h"
#include "query/objects/object_parsing.h"

namespace lakelet {
namespace {

/// Runs `work`, whose errors then name the origin of `sql`.
template <class Work>
auto with_origin_of(const SqlText& sql, Work work) {
  try {
    return work();
  } catch (LakeletError& error) {
    if (!sql.origin.empty()) error.locate(sql.origin);
    throw;
  } catch (const std::exception& error) {
    throw_duckdb_error(duckdb::ErrorData(error), sql);
  }
}

std::string place_of(const SqlText& sql) {
  return fmt::format("{}{}line {}", sql.origin, sql.origin.empty() ? "" : ", ", sql.first_line);
}

/// DuckDB's parser deals with these itself, so its catalog does not have them.
bool is_parsed_function(const std::string& name) {
  const auto names = {"coalesce",    "ifnull",      "if",         "unnest",       "unlist",     "grouping",
                      "grouping_id", "try",         "date",       "columns",      "row_number", "rank",
                      "dense_rank",  "rank_dense",  "cume_dist",  "percent_rank", "ntile",      "lag",
                      "lead",        "first_value", "last_value", "nth_value",    "fill",       "construct_array"};
  return std::ranges::any_of(names, [&](const char* known) { return StringUtil::CIEquals(name, known); });
}

void check_name_is_free(Session& session, const SqlObject& object) {
  if (object.kind == ObjectKind::plain_view) {
    if (const Relation* holder = session.snapshot().find(object.name)) throw_name_taken(*holder);
    return;
  }
  const std::string name = QualifiedName::parse(object.name).table;
  const bool is_type = object.kind == ObjectKind::type;
  if (is_in_catalog(session.connection(), SYSTEM_CATALOG, object.kind, name) ||
      (!is_type && is_parsed_function(name))) {
    throw InvalidInputError(fmt::format("{} is the name of a built-in {}", name, is_type ? "type" : "function"),
                            "choose another name, since this one would change what the lake's views mean");
  }
}

/// Runs the binder on the connection that sees only the lake.
void bind_in_lake(Session& session, const SqlText& sql, const std::function<void(ClientContext&)>& bind) {
  Connection& connection = session.connection();
  try {
    connection.capture_errors([&] { bind(connection.context()); });
  } catch (const std::exception& error) {
    connection.fail(duckdb::ErrorData(error), sql);
  }
}

Fields bind_plain_view(Session& session, const SqlObject& view, const std::string& origin) {
  duckdb::vector<LogicalType> types;
  duckdb::vector<std::string> names;
  bind_in_lake(session, {view.sql, origin, view.first_line}, [&](ClientContext& context) {
    duckdb::Binder::BindView(context, *parse_view_query(view.sql), catalog_name, view.named.schema, nullptr,
                             {view.column_names.begin(), view.column_names.end()}, types, names);
  });
  std::ranges::copy(view.column_names, names.begin());
  duckdb::QueryResult::DeduplicateColumns(names);
  Fields columns;
  for (std::size_t i = 0; i < names.size(); ++i)
    columns.push_back({static_cast<FieldId>(i + 1), names[i], duckdb::ExpressionBinder::ExchangeNullType(types[i])});
  return columns;
}

}  // namespace

NamedInSql names_in_query(const SqlText& query) {
  NamedInSql named;
  with_origin_of(query, [&] { name_collector(named).walk(*parse_view_query(query.text)->node); });
  return named;
}

SqlObject parse_plain_view(const std::string& name, const SqlText& query, std::vector<std::string> column_names) {
  const QualifiedName parts = with_origin_of(query, [&] { return QualifiedName::parse(name); });
  SqlObject view{ObjectKind::plain_view, parts.text(), query.text, 0, names_in_query(query)};
  view.meaning = query_fingerprint(query.text);
  if (!column_names.empty())
    view.meaning = checksum(fmt::format("{} {}", view.meaning, Json(column_names).dump())) | 1U;
  if (!StringUtil::CIEquals(parts.schema, default_schema)) view.named.schema = parts.schema;
  view.column_names = std::move(column_names);
  view.first_line = query.first_line;
  return view;
}

SqlObject parse_macro(const SqlText& statement) {
  duckdb::Parser parser;
  with_lakelet_errors([&] { parser.ParseQuery(statement.text); }, statement);
  return with_origin_of({"", place_of(statement)}, [&] {
    const bool creates =
        parser.statements.size() == 1 && parser.statements[0]->type == duckdb::StatementType::CREATE_STATEMENT;
    duckdb::CreateInfo* created = creates ? parser.statements[0]->Cast<duckdb::CreateStatement>().info.get() : nullptr;
    const bool is_scalar = creates && created->type == duckdb::CatalogType::MACRO_ENTRY;
    if (!creates || created->temporary || (!is_scalar && created->type != duckdb::CatalogType::TABLE_MACRO_ENTRY))
      throw InvalidInputError("this statement is not a CREATE MACRO", "write only CREATE MACRO here, without TEMP");
    auto& info = created->Cast<duckdb::CreateMacroInfo>();
    const SqlText definition = text_from_token(statement, "(").value();
    SqlObject macro{is_scalar ? ObjectKind::macro : ObjectKind::table_macro, created_name(info, info.name),
                    definition.text};
    StringUtil::RTrim(macro.sql);
    macro.first_line = definition.first_line;
    macro.meaning = query_fingerprint("CREATE MACRO m" + macro.sql);
    for (const auto& overload : info.macros) name_collector(macro.named).walk(*overload);
    return macro;
  });
}

std::vector<SqlObject> parse_macros(const SqlText& file) {
  with_origin_of(file, [&] {
    check_sql_size(file.text, "the SQL");
    if (file.text.find('\0') != std::string::npos)
      throw InvalidInputError("the SQL holds a NUL character", "write it as chr(0)");
    duckdb::Parser().ParseQuery(file.text);
  });
  std::vector<SqlObject> macros;
  ObjectKeys keys;
  SqlText statement{"", file.origin, file.first_line};
  const std::string text = file.text + "\n;";
  std::size_t counted = 0;
  bool is_open = false;
  for (const duckdb::SimplifiedToken& token : duckdb::Parser::Tokenize(text)) {
    if (token.type == duckdb::SimplifiedTokenType::SIMPLIFIED_TOKEN_COMMENT) continue;
    const bool was_open = std::exchange(is_open, text[token.start] != ';');
    if (was_open == is_open) continue;
    statement.text = text.substr(counted, token.start - counted);
    if (was_open && !keys.insert(macros.emplace_back(parse_macro(statement)).key()).second) {
      throw InvalidInputError(fmt::format("{}: the {} is defined twice", place_of(statement), macros.back().key()),
                              "write its overloads in one statement, as in CREATE MACRO f(a) AS a, (a, b) AS a + b");
    }
    statement.first_line += static_cast<std::size_t>(std::ranges::count(statement.text, '\n'));
    counted = token.start;
  }
  return macros;
}

bool store_object(Session& session, SqlObject object) {
  const ObjectPtr old = find_record(session.snapshot().records.objects, object.key());
  if (old) object.name = old->name;
  if (old && old->has_text_of(object)) return false;
  if (!old) check_name_is_free(session, object);
  PendingCommit& transaction = session.writable_transaction();
  QualifiedName parts = QualifiedName::parse(object.name);
  transaction.create_schema(parts.schema);
  const auto& schemas = session.snapshot().schemas;
  if (const auto known = schemas.find(parts.schema); known != schemas.end()) parts.schema = *known;
  object.name = parts.text();
  if (object.kind == ObjectKind::plain_view) object.named.schema = QualifiedName::parse(object.name).schema;
  const std::string key = object.key();
  transaction.set_object(key, std::make_shared<const SqlObject>(std::move(object)));
  return true;
}

void drop_object(Session& session, const std::string& key) {
  const ObjectPtr object = find_record(session.snapshot().records.objects, key);
  if (!object) return;
  PendingCommit& transaction = session.writable_transaction();
  if (object->kind == ObjectKind::plain_view) {
    for (const std::string& check : session.snapshot().checks_of(object->name)) transaction.drop(check);
  }
  drop_comments(transaction, object->key());
  transaction.set_object(object->key(), nullptr);
}

void check_no_cycle(const Snapshot& snapshot, const ObjectKeys& keys) {
  const std::vector<std::string> cycle = find_cycle(snapshot, keys);
  if (cycle.empty()) return;
  std::string chain = split_key(cycle.front()).second;
  bool has_view = false;
  for (const std::string& key : std::span(cycle).subspan(1)) {
    const auto [kind, name] = split_key(key);
    has_view = has_view || kind == ObjectKind::plain_view;
    chain += (kind == ObjectKind::plain_view ? " reads " : " calls ") + name;
  }
  if (has_view) throw InvalidInputError("views form a cycle: " + chain, "remove one of those references");
  throw InvalidInputError(fmt::format("the {} calls itself{}", cycle.front(), cycle.size() > 2 ? ": " + chain : ""),
                          "a macro is written out where it is called, so use WITH RECURSIVE instead");
}

void bind_object(Session& session, const SqlObject& object, const std::string& origin) {
  if (object.kind == ObjectKind::plain_view) {
    bind_plain_view(session, object, origin);
  } else if (object.kind == ObjectKind::macro || object.kind == ObjectKind::table_macro) {
    bind_in_lake(session, {macro_statement(object), origin, object.first_line}, [&](ClientContext& context) {
      duckdb::Binder::CreateBinder(context)->BindCreateFunctionInfo(*parse_stored_macro(object));
    });
  }
}

void check_object(Session& session, const SqlObject& object, const std::string& origin) {
  const bool has_line = object.first_line > 1 || (object.kind != ObjectKind::plain_view && origin.ends_with(".sql"));
  with_origin_of({"", has_line ? place_of({"", origin, object.first_line}) : origin},
                 [&] { check_no_cycle(session.snapshot(), {object.key()}); });
  bind_object(session, object, origin);
}

NameSet relations_named_by(const Snapshot& snapshot, const NamedInSql& named) {
  NameSet relations;
  for (const std::string& key : keys_named_by(snapshot, named)) {
    if (auto [kind, name] = split_key(key); kind == ObjectKind::plain_view) relations.insert(std::move(name));
  }
  return relations;
}

std::optional<std::string> comment_on(const Snapshot& snapshot, const std::string& name,
                                      const std::optional<std::string>& column) {
  return find_comment(snapshot, {relation_key(name), column});
}

Fields plain_view_columns(Session& session, const SqlObject& view) {
  return bind_plain_view(session, view, "view " + view.name);
}

}  // namespace lakelet
