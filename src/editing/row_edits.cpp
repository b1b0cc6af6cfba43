#include "editing/row_edits.h"

#include "catalog/history.h"
#include "columnar/column_matcher.h"
#include "columnar/row_encoder.h"
#include "editing/column_growth.h"
#include "editing/filters.h"
#include "query/definitions.h"
#include "query/row_expressions.h"
#include "table/row_difference.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// Returns the partition values as constants, and adds their columns to `fields`.
std::vector<duckdb::Value> evaluate_partition_values(Connection& connection, const WriteTarget& target,
                                                     const PartitionValues& given, Fields& fields) {
  std::vector<duckdb::Value> values;
  for (const auto& [name, literal] : given) {
    const Schema& schema = *target.table->schema;
    if (!contains(schema.layout.partition_by, schema.named(name, target.name).id)) {
      throw InvalidInputError(fmt::format("{} is not partitioned by {}", target.name, name),
                              "give that column in the data");
    }
    if (Schema{fields}.find(name) != nullptr) {
      throw InvalidInputError(fmt::format("both the data and partition_values have the column {}", name),
                              "leave one out");
    }
    const BufferedRows row = connection.execute({"SELECT " + literal_sql(connection.context(), literal)});
    const duckdb::Value value = row.rows->GetRows().GetValue(0, 0);
    fields.push_back({0, name, values.emplace_back(value.IsNull() ? duckdb::Value() : value).type()});
  }
  return values;
}

/// Claims the rows' values in the columns that the filter fixes to one value. If it fixes none, claims every new row.
KeyClaim claim_for(Workspace& workspace, const Schema& schema, const Filter& filter, const Fragments& rows) {
  const auto* conditions = std::get_if<std::vector<Condition>>(&filter);
  Fields fields;
  for (const Condition& condition : conditions != nullptr ? *conditions : std::vector<Condition>()) {
    const Field* field = schema.find(condition.column);
    if (field != nullptr && (condition.op == "==" || condition.op == "is_null")) fields.push_back(*field);
  }
  if (fields.empty()) return {};
  Sorter keys(workspace, MergeRule::sum);
  ByteBuffer key;
  TableScan(workspace, rows, {}, {.fields = fields}).for_each([&](DataChunk& chunk) {
    const RowEncoder encoder(chunk, fields.size(), Equality::sql);
    for (idx_t row = 0; row < chunk.size(); ++row) {
      key.clear();
      encoder.encode(row, key);
      keys.add(key.view(), 1);
    }
  });
  return {ids_of(fields), keys.write_run()};
}

/// A bare NULL has no type of its own, though a query's result gives it one.
bool is_bare_null(const std::string& expression) {
  std::string word = expression;
  StringUtil::Trim(word);
  return StringUtil::CIEquals(word, "NULL");
}

}  // namespace

void insert_rows(Session& session, ChangeWriter& writer, RowSource& rows, const PartitionValues& partition_values) {
  Connection& connection = session.user_connection();
  const WriteTarget& target = writer.target();
  Fields fields = rows.fields();
  const std::vector<duckdb::Value> constants = evaluate_partition_values(connection, target, partition_values, fields);
  ColumnMatcher matcher(connection.context(), fields, target.table->schema->fields, target.name);
  while (DataChunk* chunk = rows.next()) {
    session.workspace().cancellation.check();
    BorrowedChunk complete(*chunk, chunk->ColumnCount());
    for (const duckdb::Value& constant : constants) complete.data.emplace_back(constant);
    writer.insert(matcher.match(complete));
  }
}

void append_rows(Session& session, const std::string& name, RowSource& rows, const PartitionValues& partition_values) {
  resolve_open_types(session, name, rows.fields());
  ChangeWriter writer(session.workspace(), user_write_target(session, name));
  insert_rows(session, writer, rows, partition_values);
  session.writable_transaction().write(writer);
}

void overwrite_rows(Session& session, const std::string& name, RowSource& rows, const Filter& filter) {
  const TablePtr table = user_write_target(session, name).table;
  std::uint64_t replaced = table->row_count;
  if (filter_sql(session.user_connection().context(), filter, session.snapshot().at(name))) {
    replaced = delete_rows(session, name, filter);
  } else {
    delete_all_rows(session, name);
  }
  resolve_open_types(session, name, rows.fields());
  ChangeWriter writer(session.workspace(), user_write_target(session, name));
  insert_rows(session, writer, rows);
  Change change = writer.finish();
  // Two overwrites of the same rows conflict over those. If there are none yet, both would land.
  if (replaced == 0)
    change.claim = claim_for(session.workspace(), *writer.target().table->schema, filter, change.added);
  session.writable_transaction().add_change(name, std::move(change));
}

void overwrite_with_difference(Session& session, const std::string& name, RowSource& rows) {
  const Fields columns = user_write_target(session, name).table->schema->visible_fields();
  Fields given = rows.fields();
  if (given.size() != columns.size()) {
    throw InvalidInputError(
        fmt::format("{} has {}, but the query gives {}", name, format_count(columns.size(), "column"), given.size()),
        "select a value for each column, in order");
  }
  for (std::size_t i = 0; i < given.size(); ++i) given[i].name = columns[i].name;
  resolve_open_types(session, name, given);
  ChangeWriter writer(session.workspace(), user_write_target(session, name));
  ColumnMatcher matcher(session.user_connection().context(), given, writer.target().table->schema->fields, name);
  RowDifference difference(session.workspace(), writer);
  difference.replace_all();
  while (DataChunk* chunk = rows.next()) {
    session.workspace().cancellation.check();
    difference.add(matcher.match(*chunk));
  }
  difference.finish();
  // The difference holds only against these very rows.
  if (!session.writable_transaction().write(writer)->empty()) session.writable_transaction().make_exclusive(name);
}

void delete_all_rows(Session& session, const std::string& name) {
  const TablePtr table = user_write_target(session, name).table;
  if (table->row_count == 0) return;
  session.writable_transaction().add_change(name, replacement_by({.id = table->id, .schema = table->schema}, *table));
}

std::uint64_t delete_rows(Session& session, const std::string& name, const Filter& filter) {
  Connection& connection = session.user_connection();
  const Relation& table = session.snapshot().at(name);
  const BufferedRows count =
      connection.execute({"DELETE " + from_where(table, filter_sql(connection.context(), filter, table))});
  return count.rows->GetRows().GetValue(0, 0).GetValue<std::uint64_t>();
}

std::uint64_t patch_rows(Session& session, const std::string& name, const Filter& filter, const Assignments& set) {
  ChangeWriter writer(session.workspace(), user_write_target(session, name));
  const Relation& table = session.snapshot().at(name);
  if (set.empty()) throw InvalidInputError("patch_rows sets no column", "give set at least one expression");
  Fields fields;
  std::vector<std::string> values;
  std::vector<std::string> columns;
  for (const auto& [column, expression] : set) {
    const Field& field = table.table->schema->named(column, table.name);
    if (contains(ids_of(fields), field.id))
      throw InvalidInputError(fmt::format("{} is set twice", field.name), "set it once");
    fields.push_back(field);
    columns.push_back(quote_identifier(field.name));
    values.push_back(is_bare_null(expression) ? fmt::format("CASE WHEN false THEN {} END", columns.back())
                                              : enclosed(expression));
  }
  Connection& connection = session.user_connection();
  const Fields given =
      connection.start({fmt::format("SELECT {}, {}, _row_id {}", fmt::join(columns, ", "), fmt::join(values, ", "),
                                    from_where(table, filter_sql(connection.context(), filter, table)))});
  if (given.size() != 2 * fields.size() + 1)
    throw InvalidInputError("an expression gives several columns", "give one value");
  for (idx_t i = 0; i < fields.size(); ++i) {
    const LogicalType& type = given[fields.size() + i].type;
    if (type == fields[i].type) continue;
    throw InvalidInputError(fmt::format("{:?} is a {}, but the column {} is a {}", set[i].second, type.ToString(),
                                        fields[i].name, fields[i].type.ToString()),
                            fmt::format("nothing is cast for you: write CAST(... AS {})", fields[i].type.ToString()));
  }
  RowIdSet matched;
  std::uint64_t count = 0;
  while (DataChunk* rows = connection.fetch()) {
    BorrowedChunk patches(rows->size());
    for (idx_t i = fields.size(); i < rows->ColumnCount(); ++i) patches.add(rows->data[i]);
    writer.patch_differences(fields, patches, *rows);
    matched.add_all({row_ids_of(patches), patches.size()});
    count += rows->size();
  }
  if (count != matched.size())
    throw InvalidInputError("an expression gives several values for one row", "give one value");
  session.writable_transaction().write(writer);
  return count;
}

void restore_table(Session& session, const std::string& name, Version version) {
  const SnapshotPtr then = snapshot_with_table_at(session.database().log(), name, {version});
  const Relation* current = session.snapshot().find(name);
  const Relation* same = current != nullptr ? then->find_by_id(current->table->id) : nullptr;
  const Relation& old = same != nullptr ? *same : relation_as_of(*then, name);
  for (const Relation* relation : {current, &old}) {
    if (relation == nullptr || (!relation->view && !relation->source)) continue;
    throw InvalidInputError(fmt::format("{} is a {}, which only a refresh writes", relation->name, relation->kind()),
                            "restore what it reads, then refresh");
  }
  if (same == nullptr) {
    TableVersion table = *old.table;
    table.id = session.database().environment().new_id();
    session.writable_transaction().borrow_table(old.name, std::move(table));
  } else if (old.table->changed != current->table->changed) {
    session.writable_transaction().borrow_contents(name, *old.table);
  }
}

}  // namespace lakelet
