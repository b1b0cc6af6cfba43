#include "catalog/transaction.h"

#include "base/errors.h"
#include "catalog/conflicts.h"
#include "table/compaction.h"

namespace lakelet {
namespace {

/// A share of tidying, good for as long as the version that it started from is the latest.
struct Tidied {
  Version from = 0;
  TableVersion table;
};

std::set<std::string, NameOrder> rebase_schemas(const Snapshot& base, const Snapshot& own, const Snapshot& head) {
  std::set<std::string, NameOrder> schemas = head.schemas;
  std::erase_if(schemas, [&](const auto& name) { return base.schemas.contains(name) && !own.schemas.contains(name); });
  for (const std::string& name : own.schemas) {
    if (!base.schemas.contains(name)) schemas.insert(name);
  }
  return schemas;
}

}  // namespace

Transaction::Transaction(Log& log, const Environment& environment, Workspace& workspace, SnapshotPtr base)
    : log_(log), environment_(environment), workspace_(workspace), base_(std::move(base)), current_(*base_) {}

Draft& Transaction::draft(const std::string& name) {
  const Relation* relation = current_.find(name);
  return drafts_.try_emplace(name, Draft{relation != nullptr ? relation->table : nullptr}).first->second;
}

Relation& Transaction::change_relation(const std::string& name) {
  Relation& relation = current_.relations.at(current_.at(name).name);
  draft(name);
  relation.version = pending_version;
  return relation;
}

void Transaction::create_table(const std::string& name, Schema schema) {
  QualifiedName parts = QualifiedName::parse(name);
  create_schema(parts.schema);
  if (const auto known = current_.schemas.find(parts.schema); known != current_.schemas.end()) parts.schema = *known;
  const auto table = std::make_shared<const TableVersion>(
      TableVersion{.id = environment_.new_id(), .schema = std::make_shared<const Schema>(std::move(schema))});
  draft(name) = {table, {}, true};
  current_.relations.erase(name);
  current_.relations.emplace(parts.text(), Relation{parts.text(), table});
}

void Transaction::drop(const std::string& name) {
  change_relation(name);
  draft(name) = {nullptr, {}, true};
  if (base_->find(name) == nullptr) drafts_.erase(name);
  current_.relations.erase(std::string(name));
}

void Transaction::set_view(const std::string& name, View view) {
  Relation& relation = change_relation(name);
  relation.view = std::make_shared<const View>(std::move(view));
  draft(name).exclusive = true;
}

void Transaction::set_source(const std::string& name, Source source) {
  Relation& relation = change_relation(name);
  relation.source = std::make_shared<const Source>(std::move(source));
  draft(name).exclusive = true;
}

void Transaction::create_schema(const std::string& name) {
  check_name_part(name);
  for (const char* reserved : {"information_schema", "pg_catalog", "temp", "system", catalog_name}) {
    if (!duckdb::StringUtil::CIEquals(name, reserved)) continue;
    throw InvalidInputError(fmt::format("the schema name {} is reserved", name), "choose another");
  }
  if (!duckdb::StringUtil::CIEquals(name, default_schema)) current_.schemas.insert(name);
}

void Transaction::drop_schema(const std::string& name) { current_.schemas.erase(name); }

WriteTarget Transaction::write_target(const std::string& name) const {
  const Relation& relation = current_.at(name);
  return {relation.name, relation.table, current_.watched_fields(*relation.table), next_row_id_};
}

ChangePtr Transaction::write(ChangeWriter& writer) {
  const WriteTarget& target = writer.target();
  auto change = std::make_shared<const Change>(writer.finish());
  invariant(target.next_row_id == next_row_id_ && target.table == current_.at(target.name).table,
            "one change is written at a time");
  if (change->empty()) return change;
  Relation& relation = change_relation(target.name);
  Draft& changed = draft(target.name);
  changed.changes.push_back(change);
  changed.exclusive = changed.exclusive || relation.view || relation.source;
  TableVersion table = *relation.table;
  apply_change(*change, table);
  table.version = pending_version;
  relation.table = std::make_shared<const TableVersion>(std::move(table));
  next_row_id_ += change->inserted();
  return change;
}

ReadPosition Transaction::position(const std::string& name) const {
  const auto found = drafts_.find(name);
  return {current_.at(name).table->version, found == drafts_.end() ? 0 : found->second.changes.size()};
}

TableHistory Transaction::history_since(const std::string& name, const ReadPosition& position) const {
  const TablePtr later = current_.at(name).table;
  const auto found = drafts_.find(name);
  const Draft own = found == drafts_.end() ? Draft{later} : found->second;
  if (position.version == pending_version) {
    const auto unread = own.changes.begin() + static_cast<std::ptrdiff_t>(position.changes);
    TableVersion earlier = *own.table;
    std::for_each(own.changes.begin(), unread, [&](const ChangePtr& change) { apply_change(*change, earlier); });
    return {{unread, own.changes.end()},
            [table = std::make_shared<const TableVersion>(std::move(earlier))] { return table; },
            later};
  }
  Changes changes = log_.changes_since(position.version, *own.table);
  changes.insert(changes.end(), own.changes.begin(), own.changes.end());
  return {std::move(changes),
          [&log = log_, name, version = position.version] { return log.snapshot_at({version})->at(name).table; },
          later};
}

SnapshotPtr Transaction::commit(const std::string& operation) {
  if (!has_writes()) return base_;
  std::map<std::string, Tidied> tidied;
  SnapshotPtr head = log_.head();
  for (const auto& [name, draft] : drafts_) {
    const Relation* latest = head->find(name);
    if (draft.changes.empty() || latest == nullptr || latest->table->id != draft.table->id) continue;
    tidied.emplace(name, Tidied{latest->table->version, tidy_table(workspace_, *latest->table, draft.changes)});
  }

  const std::string write_id = environment_.new_id();
  while (true) {
    workspace_.cancellation.check_now();
    const auto turn = log_.take_turn();
    head = log_.head();
    if (head->version != base_->version) check_conflicts(workspace_, log_, {*base_, current_, drafts_}, *head);

    // Times ascend even if clocks disagree, so that a time names one version.
    Proposal proposal{operation,
                      std::max(environment_.now(), head->time + std::chrono::microseconds(1)),
                      next_row_id_ - first_provisional_row_id,
                      rebase_schemas(*base_, current_, *head),
                      {}};
    for (const auto& [name, draft] : drafts_) {
      const Relation* own = current_.find(name);
      if (own == nullptr) {
        proposal.updates.push_back({name, std::nullopt});
        continue;
      }
      Relation relation = *own;
      if (draft.table->version == pending_version) {
        relation.table = draft.table;
      } else if (relation.table = head->at(name).table; !draft.changes.empty()) {
        const auto share = tidied.find(name);
        const bool fits = share != tidied.end() && share->second.from == relation.table->version;
        TableVersion table = fits ? share->second.table : *relation.table;
        table.version = pending_version;
        relation.table = std::make_shared<const TableVersion>(std::move(table));
      }
      proposal.updates.push_back({own->name, std::move(relation), draft.changes});
    }
    if (SnapshotPtr committed = log_.try_append(proposal, *head, write_id, workspace_.staging)) return committed;
  }
}

}  // namespace lakelet
