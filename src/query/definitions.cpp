#include "query/definitions.h"

#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/constraints/unique_constraint.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>

#include "catalog/objects/comments.h"
#include "catalog/objects/dependencies.h"
#include "columnar/column_matcher.h"
#include "query/altering/declared_checks.h"
#include "query/objects/object_definitions.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_unsupported(const std::string& table, const std::string& what) {
  throw UnsupportedError(fmt::format("{} has {}, which a lake does not support", table, what),
                         "leave it out; PRIMARY KEY, UNIQUE, NOT NULL, CHECK and DEFAULT are supported");
}

Schema schema_of(const std::string& name, const duckdb::CreateTableInfo& statement) {
  Fields fields;
  for (const duckdb::ColumnDefinition& column : statement.columns.Logical()) {
    if (column.Generated()) throw_unsupported(name, "the generated column " + column.Name());
    fields.push_back(
        {0, column.Name(), column.Type(), true, column.HasDefaultValue() ? column.DefaultValue().ToString() : ""});
  }
  std::vector<std::string> pk;
  std::vector<std::vector<std::string>> unique;
  for (const auto& constraint : statement.constraints) {
    if (constraint->type == duckdb::ConstraintType::CHECK) continue;
    if (constraint->type == duckdb::ConstraintType::NOT_NULL) {
      fields.at(constraint->Cast<duckdb::NotNullConstraint>().index.index).nullable = false;
      continue;
    }
    if (constraint->type != duckdb::ConstraintType::UNIQUE)
      throw_unsupported(name, "the constraint " + constraint->ToString());
    const auto& key = constraint->Cast<duckdb::UniqueConstraint>();
    std::vector<std::string>& columns = key.IsPrimaryKey() ? pk : unique.emplace_back();
    for (const auto index : key.GetLogicalIndexes(statement.columns)) columns.push_back(fields.at(index.index).name);
  }
  Schema schema = make_schema(name, std::move(fields), pk);
  for (const std::vector<std::string>& columns : unique) {
    IndexDefinition& index = schema.indexes.emplace_back(IndexDefinition{.name = "", .is_unique = true});
    for (const std::string& column : columns) index.fields.push_back(schema.named(column, name).id);
  }
  return schema;
}

/// The key of the relation or the plain view of that name, as it is spelled. Throws NotFoundError if there is none.
std::string existing_key(const Snapshot& snapshot, const std::string& name) {
  const ObjectPtr view = find_object(snapshot, ObjectKind::plain_view, name);
  return view ? view->key() : relation_key(snapshot.at(name).name);
}

/// Lists the users of `key` but its own checks, as in "the view a and the macro b". It is empty if there are none.
std::string describe_other_users(const Snapshot& snapshot, const Users& users, const std::string& key) {
  ObjectKeys others = users.of(key);
  if (const auto [kind, name] = split_key(key); kind == ObjectKind::plain_view) {
    for (const std::string& check : snapshot.checks_of(name)) others.erase(relation_key(check));
  }
  constexpr std::size_t most_listed = 10;
  std::vector<std::string> listed;
  for (const std::string& user : others) {
    if (listed.size() < most_listed) listed.push_back(describe_key(snapshot, user));
  }
  if (others.size() > listed.size()) listed.push_back(fmt::format("{} more", others.size() - listed.size()));
  return fmt::to_string(fmt::join(listed, " and "));
}

/// Only its own checks and comments go with it.
void drop_alone(Session& session, const std::string& key) {
  if (session.snapshot().records.objects.contains(key)) return drop_object(session, key);
  session.writable_transaction().drop(split_key(key).second);
}

void drop_all_with_users(Session& session, const Users& users, std::vector<std::string> due) {
  while (!due.empty()) {
    const std::string key = std::move(due.back());
    due.pop_back();
    if (!has_key(session.snapshot(), key)) continue;
    std::ranges::copy(users.of(key), std::back_inserter(due));
    drop_alone(session, key);
  }
}

void rename_plain_view(Session& session, SqlObject view, const std::string& new_name) {
  if (!session.snapshot().checks_of(view.name).empty()) {
    throw InvalidInputError(fmt::format("the plain view {} has checks, which would not follow it", view.name),
                            "rename its model and its settings in the project instead");
  }
  const std::vector<ObjectPtr> comments = comments_of(session.snapshot(), view.key());
  drop_object(session, view.key());
  view.name = new_name;
  store_object(session, std::move(view));
  copy_comments(session.writable_transaction(), comments, existing_key(session.snapshot(), new_name));
}

}  // namespace

void throw_name_taken(const Relation& holder) {
  throw InvalidInputError(fmt::format("there is already a {} named {}", holder.kind(), holder.name),
                          "choose another name, or drop it first");
}

void check_defaults(Session& session, const std::string& name, const Schema& schema) {
  for (const Field& field : schema.fields) {
    try {
      if (!field.default_sql.empty()) bind_default(session.connection().context(), field);
    } catch (const duckdb::Exception&) {
      throw UnsupportedError(fmt::format("the default {} of column {} in {} uses a TEMP object, which is not stored",
                                         field.default_sql, field.name, name),
                             "write the default with built-in functions and types only");
    }
  }
}

bool create_table(Session& session, const std::string& name, Schema schema, IfExists if_exists) {
  if (const Relation* existing = session.snapshot().find(name)) {
    if (if_exists == IfExists::keep) return false;
    if (if_exists == IfExists::fail || existing->view || existing->source) throw_name_taken(*existing);
  }
  if (if_exists == IfExists::keep && find_object(session.snapshot(), ObjectKind::plain_view, name)) return false;
  session.writable_transaction().create_table(name, std::move(schema));
  return true;
}

bool create_table(Session& session, const std::string& schema_name, const duckdb::CreateTableInfo& statement) {
  check_name_part(statement.table);
  const std::string name = QualifiedName{schema_name, statement.table}.text();
  IfExists if_exists = IfExists::fail;
  if (statement.on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT) if_exists = IfExists::keep;
  if (statement.on_conflict == duckdb::OnCreateConflict::REPLACE_ON_CONFLICT) if_exists = IfExists::replace;
  Schema schema = schema_of(name, statement);
  schema.checks = declared_checks(session.user_connection(), name, schema, statement);
  check_defaults(session, name, schema);
  return create_table(session, name, std::move(schema), if_exists);
}

void drop_with_users(Session& session, const std::string& key, bool cascade) {
  if (!cascade && session.database().options().may_break_views) return drop_alone(session, key);
  const Users users(session.snapshot());
  if (const std::string others = describe_other_users(session.snapshot(), users, key); !others.empty() && !cascade) {
    const auto [kind, name] = split_key(key);
    if (kind == ObjectKind::plain_view) {
      throw InvalidInputError(fmt::format("{} is read by {}", name, others),
                              "drop what reads it first, or use cascade to drop it all");
    }
    throw InvalidInputError(fmt::format("the {} is used by {}", key, others),
                            "drop what uses it first, or use CASCADE to drop it all");
  }
  drop_all_with_users(session, users, {key});
}

void drop_relation(Session& session, const std::string& name, bool cascade) {
  drop_with_users(session, existing_key(session.snapshot(), name), cascade);
}

void rename_relation(Session& session, const std::string& name, const std::string& new_name) {
  const Snapshot& snapshot = session.snapshot();
  const std::string key = existing_key(snapshot, name);
  const std::string old_name = split_key(key).second;
  if (old_name == new_name) return;
  if (!StringUtil::CIEquals(old_name, new_name) && has_key(snapshot, relation_key(new_name))) {
    if (const Relation* taken = snapshot.find(new_name)) throw_name_taken(*taken);
    throw InvalidInputError(fmt::format("there is already a plain view named {}", new_name),
                            "choose another name, or drop it first");
  }
  if (const std::string others = describe_other_users(snapshot, Users(snapshot), key);
      !others.empty() && !session.database().options().may_break_views) {
    throw InvalidInputError(fmt::format("renaming {} would break {}", old_name, others),
                            "drop what reads it first, and create that again with the new name");
  }
  if (const ObjectPtr view = find_record(snapshot.records.objects, key)) {
    rename_plain_view(session, *view, new_name);
  } else {
    session.writable_transaction().rename(old_name, new_name);
  }
}

void drop_schema(Session& session, const std::string& name, bool cascade) {
  if (StringUtil::CIEquals(name, default_schema)) {
    throw InvalidInputError("the schema main cannot be dropped", "drop its tables instead");
  }
  std::vector<std::string> members;
  const auto add = [&](ObjectKind kind, const std::string& member) {
    if (kind == ObjectKind::comment || !StringUtil::CIEquals(QualifiedName::parse(member).schema, name)) return;
    if (!cascade) {
      throw InvalidInputError(fmt::format("the schema {} still holds {}", name, member), "drop that, or use CASCADE");
    }
    members.push_back(object_key(kind, member));
  };
  for (const auto& [key, object] : session.snapshot().records.objects) add(object->kind, object->name);
  for (const auto& [member, relation] : session.snapshot().relations) add(ObjectKind::plain_view, member);
  drop_all_with_users(session, Users(session.snapshot()), std::move(members));
  session.writable_transaction().drop_schema(name);
}

WriteTarget user_write_target(Session& session, const std::string& name) {
  const Relation& relation = session.snapshot().at(name);
  if (relation.view || relation.source) {
    throw InvalidInputError(fmt::format("{} is a {}, which only a refresh writes", relation.name, relation.kind()),
                            "change what it reads, then refresh");
  }
  return session.writable_transaction().write_target(name);
}

}  // namespace lakelet
