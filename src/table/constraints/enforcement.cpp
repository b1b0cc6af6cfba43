#include "table/constraints/enforcement.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "columnar/type_json.h"
#include "columnar/value_texts.h"
#include "lakelet/error.h"
#include "table/constraints/bound_checks.h"
#include "table/key_index.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// Describes a row by its key, or else by its first columns, and by `at_fault`, as in "id = 7, low = 5".
std::string describe_stored_row(Workspace& workspace, const TableVersion& table, RowId id, const FieldIds& at_fault) {
  constexpr std::size_t most_leading_columns = 3;
  FieldIds shown = table.schema->pk;
  if (shown.empty()) {
    shown = ids_of(table.schema->visible_fields());
    shown.resize(std::min(shown.size(), most_leading_columns));
  }
  for (const FieldId field : at_fault) {
    if (!contains(shown, field)) shown.push_back(field);
  }
  const Fields fields = table.schema->select(shown);
  RowIdSet row;
  row.add(id);
  std::vector<std::string> values;
  scan_table(workspace, table, {.fields = fields, .only = &row}, [&](DataChunk& rows) {
    for (idx_t i = 0; i < fields.size(); ++i) {
      values.push_back(describe_cell(workspace.context, fields[i].name, rows.GetValue(i, 0)));
    }
  });
  return fmt::format("{}", fmt::join(values, ", "));
}

/// Checks the rows of `table`, or those of them in `only`.
void check_stored_rows(Workspace& workspace, const std::string& name, const TableVersion& table,
                       std::vector<CheckConstraint> checks, const RowIdSet* only = nullptr) {
  if (checks.empty()) return;
  BoundChecks bound(*workspace.context.db, name, *table.schema, std::move(checks));
  scan_table(workspace, table, {.fields = bound.fields(), .only = only}, [&](DataChunk& rows) {
    const auto violation = bound.find_violation(rows);
    if (!violation) return;
    const auto& [check, row, error] = *violation;
    throw CheckError(fmt::format("a row of {} fails CHECK ({}): {}{}", name, check.sql,
                                 describe_stored_row(workspace, table, row_ids_of(rows)[row], check.fields),
                                 error.empty() ? "" : fmt::format(" ({})", error)),
                     "correct that row or leave it out; no row may make the condition false");
  });
}

std::vector<CheckConstraint> altered_checks(const Schema& schema, const Schema& earlier) {
  const auto is_unaltered = [&](FieldId id) {
    const Field* old = earlier.find(id);
    return old != nullptr && same_type(old->type, schema.field(id).type);
  };
  std::vector<CheckConstraint> checks = schema.checks;
  std::erase_if(checks, [&](const CheckConstraint& check) { return std::ranges::all_of(check.fields, is_unaltered); });
  return checks;
}

}  // namespace

void enforce_checks(Workspace& workspace, const std::string& name, const TableVersion& table, const Change& change,
                    const RowIdSet& edited) {
  std::vector<CheckConstraint> checks = table.schema->checks;
  if (checks.empty()) return;
  if (!change.added.empty()) {
    check_stored_rows(workspace, name, {.id = table.id, .schema = table.schema, .fragments = change.added}, checks);
  }
  std::erase_if(checks, [&](const CheckConstraint& check) { return !overlap(check.fields, change.patched_fields); });
  if (checks.empty()) return;
  // A patch may set only some of the columns that a check reads.
  TableVersion patched = table;
  patched.edits.push_back(change.edits);
  check_stored_rows(workspace, name, patched, std::move(checks), &edited);
}

void follow_replaced_fields(Schema& schema, const Schema& earlier) {
  const auto follow = [&](FieldIds& ids) {
    for (FieldId& id : ids) {
      if (schema.find(id) == nullptr) id = schema.named(earlier.field(id).name, "the table").id;
    }
  };
  for (CheckConstraint& check : schema.checks) follow(check.fields);
  for (IndexDefinition& index : schema.indexes) follow(index.fields);
}

void enforce_altered_checks(Workspace& workspace, const std::string& name, const TableVersion& table,
                            const Schema& earlier) {
  check_stored_rows(workspace, name, table, altered_checks(*table.schema, earlier));
}

bool constrains_anew(const Schema& schema, const Schema& earlier) {
  const auto is_new = [&](const IndexDefinition& index) { return std::ranges::count(earlier.indexes, index) == 0; };
  return schema.pk != earlier.pk || std::ranges::any_of(schema.indexes, is_new) ||
         !altered_checks(schema, earlier).empty();
}

RunPtr index_new_key(Workspace& workspace, const std::string& name, const TableVersion& table) {
  const Fields fields = table.schema->key_fields();
  KeyWriter writer(workspace, table.schema);
  scan_table(workspace, table, {.fields = fields}, [&](DataChunk& rows) {
    for (idx_t i = 0; i < fields.size(); ++i) {
      if (!duckdb::VectorOperations::HasNull(rows.data[i], rows.size())) continue;
      idx_t row = 0;
      while (!rows.GetValue(i, row).IsNull()) ++row;
      throw ConstraintError(
          fmt::format("a row of {} has NULL in column {}, which is to be in the primary key: {}", name, fields[i].name,
                      describe_stored_row(workspace, table, row_ids_of(rows)[row], {table.schema->fields[0].id})),
          "give every row a value there first");
    }
    writer.add(rows, fields, 1);
  });
  RunPtr keys = writer.finish();
  if (!keys) return nullptr;
  if (const auto key = find_taken_key(workspace, {.id = table.id, .schema = table.schema}, {keys})) {
    throw ConstraintError(fmt::format("duplicate key {} in {}", *key, name),
                          "a primary key is unique: remove the duplicates first, or add a column to the key");
  }
  return keys;
}

}  // namespace lakelet
