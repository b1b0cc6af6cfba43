#include "catalog/pending_commit.h"

#include "base/errors.h"
#include "catalog/conflicts.h"
#include "catalog/history.h"
#include "catalog/objects/comments.h"
#include "catalog/retention/expiry.h"
#include "table/change_merging.h"
#include "table/constraints/declared_indexes.h"

namespace lakelet {

PendingCommit::PendingCommit(Log& log, const Environment& environment, Workspace& workspace, SnapshotPtr base,
                             Version lake_version)
    : log_(log),
      environment_(environment),
      workspace_(workspace),
      base_(std::move(base)),
      lake_version_(lake_version),
      writes_{*base_} {}

RelationWrite& PendingCommit::write_to(const std::string& name) {
  const Relation* relation = snapshot().find(name);
  return writes_.relations.try_emplace(name, RelationWrite{relation != nullptr ? relation->table : nullptr})
      .first->second;
}

Relation& PendingCommit::change_relation(const std::string& name) {
  Relation& relation = writes_.own.relations.at(snapshot().at(name).name);
  write_to(name);
  relation.version = pending_version;
  return relation;
}

Relation& PendingCommit::place(const std::string& name, Relation relation, RelationWrite new_write) {
  if (const ObjectPtr view = find_object(snapshot(), ObjectKind::plain_view, name)) {
    throw InvalidInputError(fmt::format("there is already a plain view named {}", view->name),
                            "choose another name, or drop it first");
  }
  QualifiedName parts = QualifiedName::parse(name);
  create_schema(parts.schema);
  const auto& schemas = snapshot().schemas;
  if (const auto known = schemas.find(parts.schema); known != schemas.end()) parts.schema = *known;
  new_write.exclusive = true;
  write_to(name) = std::move(new_write);
  writes_.own.relations.erase(name);
  relation.name = parts.text();
  relation.version = pending_version;
  return writes_.own.relations.emplace(parts.text(), std::move(relation)).first->second;
}

void PendingCommit::create_table(const std::string& name, Schema schema) {
  const auto table = std::make_shared<const TableVersion>(
      TableVersion{.id = environment_.new_id(), .schema = std::make_shared<const Schema>(std::move(schema))});
  place(name, {name, table}, {table});
  fit_column_comments(*this, name, nullptr, *table->schema);
}

void PendingCommit::borrow_table(const std::string& name, TableVersion table) {
  table.version = table.changed = pending_version;
  const auto shared = std::make_shared<const TableVersion>(std::move(table));
  place(name, {name, shared}, {shared});
  writes_.borrows = true;
}

void PendingCommit::borrow_contents(const std::string& name, const TableVersion& table) {
  add_change(name, replacement_by(table, *snapshot().at(name).table));
  writes_.borrows = true;
}

void PendingCommit::drop(const std::string& name) {
  change_relation(name);
  for (const std::string& check : snapshot().checks_of(name)) drop(check);
  for (const auto& [sink_name, sink] : Records<SinkRecord>(snapshot().records.sinks)) {
    if (StringUtil::CIEquals(sink->view, name)) set_sink(sink_name, std::nullopt);
  }
  drop_comments(*this, relation_key(name));
  write_to(name) = {nullptr, {}, true};
  if (base_->find(name) == nullptr) writes_.relations.erase(name);
  writes_.own.relations.erase(std::string(name));
}

void PendingCommit::rename(const std::string& name, const std::string& new_name) {
  Relation relation = snapshot().at(name);
  RelationWrite moved = write_to(name);
  for (const auto& [sink_name, sink] : Records<SinkRecord>(snapshot().records.sinks)) {
    if (!StringUtil::CIEquals(sink->view, name)) continue;
    SinkRecord following = *sink;
    following.view = new_name;
    set_sink(sink_name, std::move(following));
  }
  const std::vector<ObjectPtr> comments = comments_of(snapshot(), relation_key(name));
  drop(name);
  copy_comments(*this, comments, relation_key(place(new_name, std::move(relation), std::move(moved)).name));
}

void PendingCommit::set_view(const std::string& name, View view) {
  Relation& relation = change_relation(name);
  relation.view = std::make_shared<const View>(std::move(view));
  write_to(name).exclusive = true;
}

void PendingCommit::set_source(const std::string& name, Source source) {
  Relation& relation = change_relation(name);
  relation.source = std::make_shared<const Source>(std::move(source));
  write_to(name).exclusive = true;
}

void PendingCommit::set_step(const std::string& name, std::optional<StepRecord> step) {
  writes_.records.steps[name] = step ? std::make_shared<const StepRecord>(std::move(*step)) : nullptr;
  writes_.own.records.apply(writes_.records);
}

void PendingCommit::set_sink(const std::string& name, std::optional<SinkRecord> sink) {
  writes_.records.sinks[name] = sink ? std::make_shared<const SinkRecord>(std::move(*sink)) : nullptr;
  writes_.own.records.apply(writes_.records);
}

void PendingCommit::set_stream(const std::string& name, StreamRecord stream) {
  writes_.records.streams[name] = std::make_shared<const StreamRecord>(stream);
  writes_.own.records.apply(writes_.records);
}

void PendingCommit::set_object(const std::string& key, std::shared_ptr<const SqlObject> object) {
  writes_.own.records.apply({.objects = {{key, object}}});
  writes_.records.objects.erase(key);
  if (object != find_record(base_->records.objects, key)) writes_.records.objects.emplace(key, std::move(object));
}

void PendingCommit::create_schema(const std::string& name) {
  check_name_part(name);
  for (const char* reserved : {"information_schema", "pg_catalog", "temp", "system", catalog_name}) {
    if (!StringUtil::CIEquals(name, reserved)) continue;
    throw InvalidInputError(fmt::format("the schema name {} is reserved", name), "choose another");
  }
  if (!StringUtil::CIEquals(name, default_schema)) writes_.own.schemas.insert(name);
}

void PendingCommit::drop_schema(const std::string& name) { writes_.own.schemas.erase(name); }

WriteTarget PendingCommit::write_target(const std::string& name) const {
  const Relation& relation = snapshot().at(name);
  WriteTarget target{relation.name, relation.table, snapshot().watched_fields(*relation.table)};
  if (const auto found = writes_.relations.find(name); found != writes_.relations.end()) {
    for (const ChangePtr& change : found->second.changes) target.next_row_id += change->inserted();
  }
  return target;
}

ChangePtr PendingCommit::write(ChangeWriter& writer) {
  invariant(writer.target().table == snapshot().at(writer.target().name).table, "one change is written at a time");
  return add_change(writer.target().name, writer.finish());
}

ChangePtr PendingCommit::add_change(const std::string& name, Change change) {
  if (!change.empty()) index_change(workspace_, snapshot().at(name).name, snapshot().at(name).table, change);
  auto shared = std::make_shared<const Change>(std::move(change));
  if (!shared->empty()) append_change(name, shared);
  return shared;
}

void PendingCommit::append_change(const std::string& name, const ChangePtr& change) {
  Relation& relation = change_relation(name);
  RelationWrite& changed = write_to(name);
  changed.changes.push_back(change);
  changed.exclusive = changed.exclusive || relation.view || relation.source;
  TableVersion table = *relation.table;
  apply_change(*change, table);
  table.version = table.changed = pending_version;
  // A view's columns follow its query, which renames none.
  if (table.schema != relation.table->schema)
    fit_column_comments(*this, name, relation.view ? nullptr : relation.table->schema.get(), *table.schema);
  relation.table = std::make_shared<const TableVersion>(std::move(table));
}

void PendingCommit::adopt(const std::string& name, const TableVersion& seen, const Changes& changes) {
  const Relation* latest = snapshot().find(name);
  if (latest == nullptr || latest->table->id != seen.id) throw_conflict("dropped, replaced or renamed " + name);
  for (const ChangePtr& change : rebase_changes(workspace_, log_, changes, seen, *latest)) append_change(name, change);
}

void PendingCommit::rewrite(const std::string& name, std::function<TableVersion(const TablePtr&)> rewrite) {
  write_to(name).rewrite = std::move(rewrite);
}

void PendingCommit::mark(const std::string& name, const RunMark& mark) {
  const auto marked = [&]<class Value>(const std::shared_ptr<const Value>& value) {
    Value copy = *value;
    copy.mark = mark;
    return std::make_shared<const Value>(std::move(copy));
  };
  Relation& relation = change_relation(name);
  relation.table = marked(relation.table);
  RelationWrite& own = write_to(name);
  if (own.is_new()) own.table = marked(own.table);
  for (ChangePtr& change : own.changes) change = marked(change);
}

void PendingCommit::revert(const std::string& name) {
  writes_.relations.erase(name);
  writes_.refreshed.erase(name);
  writes_.own.relations.erase(name);
  if (const Relation* old = base_->find(name)) writes_.own.relations.emplace(old->name, *old);
}

void PendingCommit::merge_small_changes() {
  for (auto& [name, write] : writes_.relations) {
    Changes& changes = write.changes;
    if (changes_due(workspace_.tuning, changes) == 0) continue;
    // A view that has read some of the changes must still find the place where it stopped.
    std::size_t first = 0;
    std::vector<std::pair<Relation*, std::size_t>> finished;
    for (const std::string& reader : snapshot().readers_of(name)) {
      Relation& relation = writes_.own.relations.at(reader);
      for (std::size_t i = 0; i < relation.view->positions.size(); ++i) {
        const ReadPosition& read = relation.view->positions[i];
        if (read.version != pending_version || relation.view->definition->inputs[i].table_id != write.table->id)
          continue;
        if (read.changes == changes.size()) finished.emplace_back(&relation, i);
        if (read.changes < changes.size()) first = std::max(first, read.changes);
      }
    }
    const std::size_t due = changes_due(workspace_.tuning, std::span(changes).subspan(first));
    if (due == 0) continue;
    TablePtr& own = writes_.own.relations.at(name).table;
    const auto merged =
        std::make_shared<const Change>(merge_changes(workspace_, *own->schema, std::span(changes).last(due)));
    changes.resize(changes.size() - due);
    changes.push_back(merged);
    TableVersion table = *write.table;
    for (const ChangePtr& change : changes) apply_change(*change, table);
    table.version = table.changed = pending_version;
    own = std::make_shared<const TableVersion>(std::move(table));
    for (const auto& [reader, input] : finished) {
      View view = *reader->view;
      view.positions[input].changes = changes.size();
      reader->view = std::make_shared<const View>(std::move(view));
    }
  }
}

void PendingCommit::set_origin(const std::string& name, const Origin& origin) {
  change_relation(name);
  write_to(name).origin = origin;
  write_to(name).exclusive = true;
}

void PendingCommit::include(const Snapshot& merged) {
  for (const auto& [branch, version] : merged.included) {
    writes_.own.included[branch] = std::max(writes_.own.included[branch], version);
  }
}

std::uint64_t PendingCommit::expire(Timestamp time) {
  const LakePtr lake = log_.latest();
  const Expiry expiry = plan_expiry(log_, *lake, std::max(lake->retained_from, writes_.retained_from), time);
  if (expiry.retained_from == 0 || !prepare_expiry(log_, expiry.retained_from)) return 0;
  writes_.retained_from = expiry.retained_from;
  return expiry.versions;
}

ReadPosition PendingCommit::position(const std::string& name) const {
  const auto found = writes_.relations.find(name);
  return {snapshot().at(name).table->changed, found == writes_.relations.end() ? 0 : found->second.changes.size()};
}

std::optional<TableHistory> PendingCommit::history_since(const std::string& name, const ReadPosition& position) const {
  const TablePtr later = snapshot().at(name).table;
  const auto found = writes_.relations.find(name);
  const RelationWrite own = found == writes_.relations.end() ? RelationWrite{later} : found->second;
  if (position.version == pending_version) {
    const auto unread = own.changes.begin() + static_cast<std::ptrdiff_t>(position.changes);
    TableVersion earlier = *own.table;
    std::for_each(own.changes.begin(), unread, [&](const ChangePtr& change) { apply_change(*change, earlier); });
    return TableHistory{{unread, own.changes.end()},
                        [table = std::make_shared<const TableVersion>(std::move(earlier))] { return table; },
                        later};
  }
  if (own.is_new()) return std::nullopt;
  auto committed = table_history(log_, position.version, own.table);
  auto* history = std::get_if<TableHistory>(&committed);
  if (history == nullptr) return std::nullopt;
  history->changes.insert(history->changes.end(), own.changes.begin(), own.changes.end());
  history->later = later;
  return std::move(*history);
}

SnapshotPtr PendingCommit::commit(Contention& contention, const std::string& operation,
                                  const std::optional<std::string>& message) {
  if (!has_writes() && writes_.retained_from == 0) return base_;
  wait_for_compaction();
  return publish(workspace_, log_, contention,
                 {has_writes() ? operation : expiry_operation, message, environment_.new_id(), base_, lake_version_,
                  writes_, nullptr, &compaction_});
}

bool PendingCommit::rebase_unaffected_refreshes(SnapshotPtr head) {
  std::optional<Writes> kept = unaffected_refreshes(writes_, *base_, *head);
  if (!kept) return false;
  writes_ = std::move(*kept);
  base_ = std::move(head);
  return true;
}

}  // namespace lakelet
