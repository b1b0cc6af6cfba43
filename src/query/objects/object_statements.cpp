#include "query/objects/object_statements.h"

#include <duckdb/parser/parsed_data/alter_table_info.hpp>
#include <duckdb/parser/parsed_data/comment_on_column_info.hpp>
#include <duckdb/parser/parsed_data/create_type_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>

#include "catalog/objects/comments.h"
#include "catalog/objects/dependencies.h"
#include "columnar/type_json.h"
#include "query/objects/object_definitions.h"
#include "query/objects/object_entries.h"
#include "query/objects/object_parsing.h"

namespace lakelet {
namespace {

/// Returns false if the name is taken, and the statement says IF NOT EXISTS.
bool may_create(const Snapshot& snapshot, const SqlObject& object, duckdb::OnCreateConflict on_conflict) {
  const std::string schema = QualifiedName::parse(object.name).schema;
  if (schema != default_schema && !snapshot.schemas.contains(schema)) {
    throw NotFoundError(fmt::format("there is no schema named {}", schema), "create it first, with CREATE SCHEMA");
  }
  if (on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT) return !has_key(snapshot, object.key());
  if (on_conflict == duckdb::OnCreateConflict::ERROR_ON_CONFLICT && snapshot.records.objects.contains(object.key())) {
    throw InvalidInputError(fmt::format("the {} already exists", object.key()),
                            "choose another name, or use CREATE OR REPLACE");
  }
  return true;
}

SqlObject view_of_statement(const duckdb::CreateViewInfo& statement, const SqlText& sql) {
  SqlText query = text_from_token(sql, "as").value();
  const std::size_t start = query.text.find_first_not_of(" \t\r\n", 2);
  query.first_line += static_cast<std::size_t>(std::ranges::count(query.text.substr(0, start), '\n'));
  const bool is_recursive =
      text_from_token({sql.text.substr(0, sql.text.size() - query.text.size())}, "recursive").has_value();
  // CREATE RECURSIVE VIEW stands for a query that is written nowhere.
  query.text = is_recursive ? statement.query->ToString() : query.text.substr(start);
  StringUtil::RTrim(query.text);
  return parse_plain_view(created_name(statement, statement.view_name), query, statement.aliases);
}

/// Its users would not have such an object, and nor would its next session.
void refuse_temporary_uses(Session& session, const SqlObject& object) {
  for (const std::string& key : keys_named_by(session.snapshot(), object.named)) {
    const auto [kind, name] = split_key(key);
    if (has_key(session.snapshot(), key) || !is_shadowed(session.user_connection(), kind, name) ||
        is_in_catalog(session.connection(), SYSTEM_CATALOG, kind, name)) {
      continue;
    }
    throw UnsupportedError(
        fmt::format("the {} uses {}, which is TEMP or was passed in tables=, and is not stored", object.key(), name),
        "store that in the lake too, or create this as TEMP");
  }
}

std::string column_of(Session& session, const std::string& name, const std::string& column) {
  const ObjectPtr view = find_object(session.snapshot(), ObjectKind::plain_view, name);
  const Schema columns{view ? plain_view_columns(session, *view)
                            : session.snapshot().at(name).table->schema->visible_fields()};
  return columns.named(column, name).name;
}

std::optional<std::string> text_of_comment(const duckdb::Value& value) {
  return value.IsNull() ? std::nullopt : std::optional(value.ToString());
}

}  // namespace

bool keeps_its_text(const duckdb::CreateInfo& statement) {
  using enum duckdb::CatalogType;
  return !statement.temporary &&
         (statement.type == VIEW_ENTRY || statement.type == MACRO_ENTRY || statement.type == TABLE_MACRO_ENTRY);
}

void create_from_text(Session& session, const duckdb::CreateInfo& statement, const SqlText& sql) {
  const bool is_view = statement.type == duckdb::CatalogType::VIEW_ENTRY;
  const SqlObject object =
      is_view ? view_of_statement(statement.Cast<duckdb::CreateViewInfo>(), sql) : parse_macro(sql);
  if (!may_create(session.snapshot(), object, statement.on_conflict) || !store_object(session, object)) return;
  refuse_temporary_uses(session, object);
  check_object(session, object, object.key());
  if (is_view && !comments_of(session.snapshot(), object.key()).empty())
    fit_column_comments(session.writable_transaction(), object.name, nullptr, {plain_view_columns(session, object)});
}

void create_type(Session& session, const std::string& schema, const duckdb::CreateTypeInfo& statement) {
  check_name_part(statement.name);
  const Json stored = type_to_json(statement.type);
  SqlObject type{ObjectKind::type, QualifiedName{schema, statement.name}.text(), "", checksum(stored.dump()) | 1U};
  type.type = type_from_json(stored);
  if (may_create(session.snapshot(), type, statement.on_conflict)) store_object(session, std::move(type));
}

void run_comment(Session& session, const std::string& name, const duckdb::AlterInfo& statement) {
  const ObjectKind kind = object_kind_of(statement.GetCatalogType()).value();
  const ObjectPtr object = find_object(session.snapshot(), kind, name);
  const std::string key = object ? object->key() : relation_key(session.snapshot().at(name).name);
  if (statement.type == duckdb::AlterType::SET_COMMENT) {
    set_comment(session.writable_transaction(), {key},
                text_of_comment(statement.Cast<duckdb::SetCommentInfo>().comment_value));
    return;
  }
  const auto& on_column = statement.Cast<duckdb::SetColumnCommentInfo>();
  set_comment(session.writable_transaction(), {key, column_of(session, name, on_column.column_name)},
              text_of_comment(on_column.comment_value));
}

}  // namespace lakelet
