#include "query/altering/index_statements.h"

#include <duckdb/parser/expression/columnref_expression.hpp>

#include "base/add_once.h"
#include "catalog/objects/index_names.h"
#include "query/definitions.h"

namespace lakelet {
namespace {

/// A dotted name is a member of a struct, unless its first part is the table.
bool is_column(const duckdb::ParsedExpression& expression, const Relation& table) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::COLUMN_REF) return false;
  const auto& names = expression.Cast<duckdb::ColumnRefExpression>().column_names;
  return names.size() == 1 ||
         (names.size() == 2 && StringUtil::CIEquals(names[0], QualifiedName::parse(table.name).table));
}

FieldIds indexed_fields(const Relation& table, const duckdb::CreateIndexInfo& statement) {
  FieldIds fields;
  for (const auto& expression : statement.parsed_expressions) {
    if (!is_column(*expression, table)) {
      throw UnsupportedError(
          fmt::format("the index {} is on {}, which is not a column", statement.index_name, expression->ToString()),
          "store that value in a column, and index the column");
    }
    const std::string& column = expression->Cast<duckdb::ColumnRefExpression>().GetColumnName();
    add_once(table.table->schema->named(column, table.name).id, fields);
  }
  return fields;
}

void change_indexes(Session& session, const std::string& table,
                    const std::function<void(std::vector<IndexDefinition>&)>& edit) {
  Schema schema = *user_write_target(session, table).table->schema;
  edit(schema.indexes);
  session.writable_transaction().add_change(table, {.schema = std::make_shared<const Schema>(std::move(schema))});
}

/// A view would also let go at its next refresh, but until then the lake would hold the index twice.
void release_indexes_of_views(Session& session, const TableVersion& table) {
  std::map<std::string, View> released;
  for (const auto& [name, relation] : session.snapshot().relations) {
    for (std::size_t i = 0; relation.view && i < relation.view->fetched.size(); ++i) {
      const FetchedSide& side = relation.view->fetched[i];
      if (!side.keeps_index() || relation.view->definition->inputs[side.input].table_id != table.id ||
          !table.indexes.contains(side.key))
        continue;
      View& view = released.try_emplace(name, *relation.view).first->second;
      view.fetched[i].is_declared = true;
      view.state[side.state].clear();
    }
  }
  for (auto& [name, view] : released) session.writable_transaction().set_view(name, std::move(view));
}

}  // namespace

IndexCreation::IndexCreation(duckdb::AlterEntryData table, const duckdb::CreateIndexInfo& create)
    : AlterTableInfo(duckdb::AlterTableType::INVALID, std::move(table)),
      statement(duckdb::unique_ptr_cast<duckdb::CreateInfo, duckdb::CreateIndexInfo>(create.Copy())) {}

duckdb::unique_ptr<duckdb::AlterInfo> IndexCreation::Copy() const {
  return make_uniq<IndexCreation>(GetAlterEntryData(), *statement);
}

void create_index(Session& session, const std::string& table, const duckdb::CreateIndexInfo& statement) {
  const std::string& name = statement.index_name;
  // The name is never joined to that of its schema, so it may have dots, as those that pandas makes up can.
  check_name_part(StringUtil::Replace(name, ".", "_"));
  if (!StringUtil::CIEquals(statement.index_type, "ART") || !statement.options.empty()) {
    throw UnsupportedError(fmt::format("the index {} has a method or options, but a lake has one kind of index", name),
                           "leave out USING and WITH");
  }
  const IndexDefinition index{name, indexed_fields(session.snapshot().at(table), statement),
                              statement.constraint_type == duckdb::IndexConstraintType::UNIQUE};
  const QualifiedName place{QualifiedName::parse(table).schema, name};
  if (const std::optional<NamedIndex> taken = find_index(session.snapshot(), place)) {
    if (statement.on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT) return;
    if (statement.on_conflict != duckdb::OnCreateConflict::REPLACE_ON_CONFLICT) {
      throw InvalidInputError(
          fmt::format("there is already an index named {}, on {}", taken->index->name, taken->table->name),
          "choose another name, or use CREATE OR REPLACE INDEX");
    }
    if (taken->table != session.snapshot().find(table)) {
      drop_index(session, place);
    } else if (*taken->index == index) {
      return;
    }
  }
  change_indexes(session, table, [&](std::vector<IndexDefinition>& indexes) {
    std::erase_if(indexes, [&](const IndexDefinition& old) { return StringUtil::CIEquals(old.name, name); });
    indexes.push_back(index);
  });
  release_indexes_of_views(session, *session.snapshot().at(table).table);
}

void drop_index(Session& session, const QualifiedName& name) {
  const NamedIndex found = find_index(session.snapshot(), name).value();
  const IndexDefinition dropped = *found.index;
  change_indexes(session, std::string(found.table->name),
                 [&](std::vector<IndexDefinition>& indexes) { std::erase(indexes, dropped); });
}

void drop_indexes_of(Schema& schema, const Field& field, const std::string& table_name) {
  for (const IndexDefinition& index : schema.indexes) {
    if (index.fields.size() == 1 || !contains(index.fields, field.id)) continue;
    const std::string columns = fmt::format("({})", fmt::join(names_of(schema, index.fields), ", "));
    throw InvalidInputError(
        fmt::format("the column {} of {} is in {} {}", field.name, table_name,
                    index.name.empty() ? "UNIQUE" : fmt::format("the index {} on", index.name), columns),
        index.name.empty() ? "to do without it, copy the rows into a new table" : "drop the index first");
  }
  std::erase_if(schema.indexes, [&](const IndexDefinition& index) { return contains(index.fields, field.id); });
}

}  // namespace lakelet
