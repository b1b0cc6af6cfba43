#include "steps/replay.h"

#include "base/errors.h"
#include "catalog/history.h"
#include "columnar/type_json.h"
#include "editing/column_growth.h"
#include "table/constraints/enforcement.h"
#include "table/net_rows.h"
#include "table/row_ids.h"

namespace lakelet {
namespace {

// Other steps may have appended since, even with the same stamp. What retention dropped stays dropped.
void erase_appended(Session& session, const std::string& name, const StepOutput& output) {
  const auto [first, end] = output.row_ids;
  if (first == end) return;
  ChangeWriter writer(session.workspace(), session.transaction().write_target(name));
  RowIdSet ids;
  ids.add_range(first, end - 1);
  live_among(session.workspace(), *writer.target().table, ids).for_each(first, end, [&](RowId id) {
    writer.erase(&id, 1);
  });
  session.writable_transaction().write(writer);
}

bool alters_rows(const ChangePtr& change) {
  return change->replacement || change->edits || !change->added.empty() || !change->added_columns.empty();
}

/// The attempt may have written a column anew in a grown type, under an id that the fragments of `before` lack.
/// `written` is the schema that it left.
Change grow_again(Workspace& workspace, const Relation& before, const Schema& written, const Schema& present) {
  Fields old_fields;
  Fields new_fields;
  for (const Field& old : before.table->schema->fields) {
    const Field* grown = written.find(old.name);
    if (grown == nullptr || grown->id == old.id || present.find(grown->id) == nullptr) continue;
    // A column that was dropped and added again has another id too, but must not get its old values back.
    const LogicalType expected = grown_column(old, *grown, Growth::extend).type;
    if (same_type(expected, old.type) || expected.id() != grown->type.id()) continue;
    old_fields.push_back(old);
    new_fields.push_back(present.field(grown->id));
  }
  return cast_columns(workspace, before, old_fields, new_fields);
}

}  // namespace

std::optional<std::string> undo_output(Session& session, const std::string& name, const StepOutput& output) {
  const TablePtr table = session.snapshot().at(name).table;
  if (table->mark && table->mark->kind == TableKind::append) {
    erase_appended(session, name, output);
    return std::nullopt;
  }
  if (output.before == unknown_version) return "an earlier replay could not either";
  Log& log = session.database().log();
  const auto since = table_history(log, output.after, table);
  const auto* history = std::get_if<TableHistory>(&since);
  if (history == nullptr || std::ranges::any_of(history->changes, alters_rows)) return "it has been written since";
  const TablePtr before =
      output.before == 0 ? std::make_shared<const TableVersion>() : earlier_version(log, table, output.before);
  if (!before) return "its version before that attempt has expired";
  // The rows of that version are in no index of the key, and may not even be unique.
  if (before->row_count != 0 && before->schema->pk != table->schema->pk) return "its primary key is newer";
  // The columns stay as they are, since views may read the new ones by now.
  TableVersion restored = *before;
  if (!before->fragments.empty()) {
    apply_change(grow_again(session.workspace(), {name, before}, *history->earlier()->schema, *table->schema),
                 restored);
  }
  restored.id = table->id;
  // The indexes of that version may be others, or have values of other types. Then they are built again.
  if (!before->schema || !same_constraints(*before->schema, *table->schema)) restored.indexes.clear();
  restored.schema = table->schema;
  restored.mark = table->mark;
  if (before->row_count != 0) enforce_altered_checks(session.workspace(), name, restored, *before->schema);
  try {
    session.writable_transaction().borrow_contents(name, restored);
  } catch (const ConstraintError&) {
    // The index is checked before the change joins the transaction, so nothing has been written.
    return "a newer unique index refuses the rows from before that attempt";
  }
  return std::nullopt;
}

bool is_unchanged_from_base(Session& session, const std::string& name) {
  const TablePtr before = session.base()->at(name).table;
  const TablePtr now = session.snapshot().at(name).table;
  const Schema& schema = *now->schema;
  if (before->row_count != now->row_count || !same_constraints(*before->schema, schema) ||
      before->schema->layout != schema.layout) {
    return false;
  }
  NetRows net(session.workspace(), schema.fields);
  read_touched_rows(session.workspace(), session.transaction().history_since(name, {before->changed}).value(),
                    schema.fields, [&](DataChunk& rows, Weight weight) { net.add(rows, weight); });
  bool is_same = true;
  net.drain([&](ByteView /*key*/, ByteView /*row*/, Weight /*weight*/) { is_same = false; });
  return is_same;
}

}  // namespace lakelet
