#include "query/definitions.h"

#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/constraints/unique_constraint.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>

#include "columnar/column_matcher.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_unsupported(const std::string& table, const std::string& what) {
  throw UnsupportedError(fmt::format("{} has {}, which a lake does not support", table, what),
                         "leave it out; PRIMARY KEY, NOT NULL and DEFAULT are supported");
}

Schema schema_of(const std::string& name, const duckdb::CreateTableInfo& statement) {
  Fields fields;
  for (const duckdb::ColumnDefinition& column : statement.columns.Logical()) {
    if (column.Generated()) throw_unsupported(name, "the generated column " + column.Name());
    fields.push_back(
        {0, column.Name(), column.Type(), true, column.HasDefaultValue() ? column.DefaultValue().ToString() : ""});
  }
  std::vector<std::string> pk;
  for (const auto& constraint : statement.constraints) {
    if (constraint->type == duckdb::ConstraintType::NOT_NULL) {
      fields.at(constraint->Cast<duckdb::NotNullConstraint>().index.index).nullable = false;
      continue;
    }
    if (constraint->type != duckdb::ConstraintType::UNIQUE ||
        !constraint->Cast<duckdb::UniqueConstraint>().IsPrimaryKey()) {
      throw_unsupported(name, "the constraint " + constraint->ToString());
    }
    for (const auto index : constraint->Cast<duckdb::UniqueConstraint>().GetLogicalIndexes(statement.columns)) {
      pk.push_back(fields.at(index.index).name);
    }
  }
  return make_schema(name, std::move(fields), pk);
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
  check_defaults(session, name, schema);
  return create_table(session, name, std::move(schema), if_exists);
}

void drop_relation(Session& session, const std::string& name, bool cascade) {
  const std::string found = session.snapshot().at(name).name;
  const std::vector<std::string> readers = session.snapshot().readers_of(found);
  if (!readers.empty() && !cascade) {
    throw InvalidInputError(fmt::format("{} is read by the view {}", found, fmt::join(readers, " and the view ")),
                            "drop what reads it first, or use cascade to drop it all");
  }
  for (const std::string& reader : readers) {
    if (session.snapshot().find(reader) != nullptr) drop_relation(session, reader, true);
  }
  session.writable_transaction().drop(found);
}

void rename_relation(Session& session, const std::string& name, const std::string& new_name) {
  const Relation& relation = session.snapshot().at(name);
  if (relation.name == new_name) return;
  if (const Relation* taken = session.snapshot().find(new_name); taken != nullptr && taken != &relation) {
    throw_name_taken(*taken);
  }
  if (const std::vector<std::string> readers = session.snapshot().readers_of(name); !readers.empty()) {
    throw InvalidInputError(
        fmt::format("renaming {} would break the view {}", relation.name, fmt::join(readers, " and the view ")),
        "drop what reads it first, and create that again with the new name");
  }
  session.writable_transaction().rename(std::string(relation.name), new_name);
}

void drop_schema(Session& session, const std::string& name, bool cascade) {
  if (StringUtil::CIEquals(name, default_schema)) {
    throw InvalidInputError("the schema main cannot be dropped", "drop its tables instead");
  }
  for (const Relations relations = session.snapshot().relations; const auto& [member, relation] : relations) {
    if (!StringUtil::CIEquals(QualifiedName::parse(member).schema, name)) continue;
    if (!cascade) {
      throw InvalidInputError(fmt::format("the schema {} still holds {}", name, member), "drop that, or use CASCADE");
    }
    if (session.snapshot().find(member) != nullptr) drop_relation(session, member, true);
  }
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
