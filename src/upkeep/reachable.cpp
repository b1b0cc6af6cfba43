#include "upkeep/reachable.h"

#include "base/errors.h"
#include "table/blobs.h"
#include "table/net_change.h"
#include "table/table_scan.h"

namespace lakelet {

const LakeState& Reachable::advance_to(Version version) {
  const auto check_read = [&](bool is_read, Version wanted) {
    if (!is_read) throw_damaged(log_.store().address(commit_key(wanted)), "it is a stub, though it has not expired");
  };
  if (!lake_) {
    lake_ = log_.state_at(first_);
    check_read(lake_ != nullptr, first_);
    visit_state(nullptr);
  }
  const Version start = lake_->version;
  const bool is_sound = log_.read_slots([&](Log::Reader& reader) {
    while (lake_->version < version) {
      workspace_.cancellation.check();
      LakePtr next = reader.state_after(*lake_);
      check_read(next != nullptr, lake_->version + 1);
      const LakePtr previous = std::exchange(lake_, std::move(next));
      commit_ = reader.commit(lake_->version);
      for (const auto& [id, step] : commit_->tables) {
        for (const ChangePtr& change : step.changes) visit(*change);
      }
      visit_state(previous.get());
    }
  });
  check_read(is_sound, start + 1);
  return *lake_;
}

void Reachable::visit_state(const LakeState* previous) {
  for (const auto& [name, ref] : lake_->refs) {
    const Snapshot* before =
        previous != nullptr && previous->refs.contains(name) ? previous->refs.at(name).head.get() : nullptr;
    if (before == ref.head.get() && lake_->version != state_from_) continue;
    visitor_.visit_commit(ref.head->version);
    for (const auto& [relation_name, relation] : ref.head->relations) {
      visit_relation(relation, before != nullptr ? before->find(relation_name) : nullptr);
    }
  }
}

void Reachable::visit_relation(const Relation& relation, const Relation* previous) {
  if (previous != nullptr && previous->version == relation.version && lake_->version != state_from_) return;
  visitor_.visit_commit(relation.table->version);
  visit(*relation.table);
  visit_blobs(relation.table, previous != nullptr ? previous->table : nullptr);
  if (relation.source) visit(relation.source->position);
  if (!relation.view) return;
  visitor_.visit_commit(relation.table->changed);
  const auto& definition = relation.view->definition;
  if (definition->plan && visited_.insert(definition).second) visitor_.visit(*definition->plan);
  if (lake_->version < state_from_) return;
  for (const Index& index : relation.view->state) visit(index);
}

void Reachable::visit_blobs(const TablePtr& table, const TablePtr& previous) {
  const Fields fields = blob_fields(*table->schema);
  if (fields.empty() || !scanned_.emplace(table->id, table->changed).second) return;
  visitor_.read_rows([&] {
    std::optional<RowIdSet> touched;
    if (previous && previous->id == table->id) {
      const Changes changes = commit_->tables.at(table->id).changes;
      // A replacement may bring back a column, whose rows look untouched.
      if (std::ranges::none_of(changes, [](const ChangePtr& change) { return change->replacement != nullptr; })) {
        touched = touched_rows(workspace_, {changes, [&] { return previous; }, table}, ids_of(fields));
      }
    }
    scan_table(workspace_, *table, {.fields = fields, .only = touched ? &*touched : nullptr},
               [&](DataChunk& rows) { for_each_blob(fields, rows, [&](const Blob& blob) { visitor_.visit(blob); }); });
  });
}

void Reachable::visit(const TableVersion& table) {
  visit(table.fragments);
  visit(table.edits);
  visit(table.keys);
  for (const auto& [key, index] : table.indexes) visit(index);
}

void Reachable::visit(const Change& change) {
  if (change.replacement) visit(*change.replacement);
  for (const auto& [id, columns] : change.added_columns) visit(Fragments{columns.file});
  visit(change.added);
  visit(Index{change.edits, change.keys});
  for (const auto& [key, run] : change.indexes) visit(Index{run});
  if (!change.images) return;
  visit(change.images->before);
  visit(change.images->after);
}

void Reachable::visit(const Fragments& fragments) {
  for (const FragmentPtr& fragment : fragments) {
    if (!visited_.insert(fragment).second) continue;
    visitor_.visit(fragment->file, fragment->format);
    if (fragment->row_id_sets) visitor_.visit(*fragment->row_id_sets);
    for (const AddedColumns& columns : fragment->added_columns) visit(Fragments{columns.file});
  }
}

void Reachable::visit(const Index& index) {
  for (const RunPtr& run : index) {
    if (run && visited_.insert(run).second) visitor_.visit(run);
  }
}

}  // namespace lakelet
