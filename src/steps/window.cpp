#include "steps/window.h"

#include "catalog/history.h"
#include "columnar/casts/widening.h"
#include "columnar/row_collector.h"
#include "editing/column_growth.h"
#include "steps/retention.h"
#include "table/edits.h"
#include "table/net_rows.h"
#include "table/row_ids.h"

namespace lakelet {
namespace {

bool replaces(const ChangePtr& change) { return change->replacement != nullptr; }

/// A position that came with a merge is a version of the other branch, so there are only the two versions to compare.
std::optional<TableHistory> history_across_branches(Log& log, const TablePtr& table, Version since) {
  const LakePtr then = since >= log.known()->retained_from ? log.state_at(since) : nullptr;
  if (!then) return std::nullopt;
  for (const auto& [name, ref] : then->refs) {
    const Relation* relation = ref.head->find_by_id(table->id);
    if (relation == nullptr || relation->table->changed != since) continue;
    return TableHistory{{}, [earlier = relation->table] { return earlier; }, table, false};
  }
  return std::nullopt;
}

bool may_alter(const TableHistory& history) {
  return !history.is_complete || std::ranges::any_of(history.changes, &Change::may_alter);
}

/// Whether the old rows, read with today's columns, have the values that the step was given under those names.
bool keeps_columns(Workspace& workspace, const TableHistory& history) {
  if (!may_alter(history)) return true;
  const TablePtr earlier = history.earlier();
  return std::ranges::all_of(history.later->schema->fields, [&](const Field& field) {
    const Field* same = earlier->schema->find(field.id);
    const Field* namesake = earlier->schema->find(field.name);
    if (same != nullptr) return same == namesake && can_widen(same->type, field.type);
    return namesake == nullptr || !has_values(workspace, *earlier, *namesake);
  });
}

std::optional<TableHistory> history_after(Log& log, const TablePtr& table, const TablePosition& since) {
  if (table->id != since.table_id) return std::nullopt;
  auto found = table_history(log, since.version, table);
  if (auto* history = std::get_if<TableHistory>(&found)) return std::move(*history);
  return history_across_branches(log, table, since.version);
}

/// Takes the changes of retention out of `changes`, and returns their rows; nothing if the step has not read them all.
std::optional<RowIdSet> take_dropped_rows(Workspace& workspace, Changes& changes) {
  RowIdSet dropped;
  for (const ChangePtr& change : changes) {
    if (change->is_retention) dropped.add_all(edited_row_ids(workspace, change->edits));
  }
  if (dropped.empty()) return dropped;
  std::erase_if(changes, [](const ChangePtr& change) { return change->is_retention; });
  for (const ChangePtr& change : changes) {
    if (dropped.intersects(stored_row_ids(workspace, change->added))) return std::nullopt;
  }
  return dropped;
}

DeltaRows split_rows(ClientContext& context, const Schema& schema, NetRows& net) {
  RowCollector zset(context, zset_fields(schema));
  RowCollector upserts(context, schema.visible_fields());
  RowCollector deletes(context, deleted_fields(schema));
  std::uint64_t keys_count = 0;
  Bytes last_key;
  bool is_put_back = true;
  net.drain([&](ByteView key, ByteView row, Weight weight) {
    if (schema.pk.empty()) keys_count += static_cast<std::uint64_t>(std::abs(weight));
    if (key != last_key) {
      if (!std::exchange(is_put_back, false)) deletes.add(last_key);
      last_key = key;
      ++keys_count;
    }
    is_put_back = is_put_back || weight > 0;
    zset.add_weighted(row, weight);
    for (Weight copy = 0; copy < weight; ++copy) upserts.add(row);
  });
  if (!is_put_back) deletes.add(last_key);
  return {zset.finish(), upserts.finish(), deletes.finish(), keys_count};
}

}  // namespace

TablePtr version_as_of(Log& log, const Relation& relation, Timestamp f) {
  const auto is_later = [&](const std::optional<RunMark>& mark) { return mark && mark->f > f; };
  if (!is_later(relation.table->mark)) return relation.table;
  Version version = relation.table->changed;
  while (version > log.known()->retained_from) {
    const std::shared_ptr<const Commit> commit = log.read_commit(version);
    if (commit->is_stub || !is_later(commit->tables.at(relation.table->id).mark)) break;
    version = commit->tables.at(relation.table->id).previous_change;
  }
  if (version == 0) return nullptr;
  TablePtr table = earlier_version(log, relation.table, version);
  if (table && !is_later(table->mark)) return table;
  throw NotFoundError(fmt::format("the version that {} had at this run's f has expired", relation.name),
                      "run under a later f");
}

bool has_news(Log& log, const TablePtr& table, const TablePosition& since) {
  const std::optional<TableHistory> history = history_after(log, table, since);
  return !history || !history->is_complete || std::ranges::any_of(history->changes, [](const ChangePtr& change) {
    return !change->mark || !change->mark->skipped;
  });
}

std::optional<DeltaRows> read_window(Session& session, const TablePtr& table, const TablePosition& since) {
  Workspace& workspace = session.workspace();
  std::optional<TableHistory> history = history_after(session.database().log(), table, since);
  const bool is_plain = !table->mark || table->mark->kind == TableKind::plain;
  if (!history || is_trimmed(history->changes) || (is_plain && std::ranges::any_of(history->changes, replaces)) ||
      !keeps_columns(workspace, *history)) {
    return std::nullopt;
  }
  // An edit that gives a view another column changes every row, and a step must not take those for new ones.
  const Relation* relation = session.snapshot().find_by_id(table->id);
  if (relation != nullptr && relation->view && may_alter(*history) &&
      ids_of(history->earlier()->schema->fields) != ids_of(table->schema->fields))
    return std::nullopt;
  const std::optional<RowIdSet> dropped = take_dropped_rows(workspace, history->changes);
  if (!dropped) return std::nullopt;

  const Schema& schema = *table->schema;
  const Fields fields = schema.visible_fields();
  NetRows net(workspace, fields, schema.pk);
  read_touched_rows(workspace, *history, fields,
                    [&](DataChunk& rows, Weight weight) { net.add(rows, weight, &*dropped); });
  return split_rows(workspace.context, schema, net);
}

Fields zset_fields(const Schema& schema) {
  Fields fields = schema.visible_fields();
  fields.push_back(weight_field());
  return fields;
}

Fields deleted_fields(const Schema& schema) {
  return schema.pk.empty() ? schema.visible_fields() : schema.select(schema.pk);
}

}  // namespace lakelet
