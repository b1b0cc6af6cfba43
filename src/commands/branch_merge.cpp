#include "commands/branch_merge.h"

#include "commands/refresh.h"

namespace lakelet {
namespace {

/// Whether `side` has done something to a name that `other` has not seen. A side that lacks the name passes null.
bool has_unmerged_change(const Snapshot& side, const Relation* own, const Snapshot& other, const Relation* others) {
  return own != nullptr ? !other.includes(own->origin.changed) : side.includes(others->origin.created);
}

void take_table(Session& session, const Relation& theirs) {
  PendingCommit& transaction = session.writable_transaction();
  const Relation* ours = session.snapshot().find(theirs.name);
  if (ours != nullptr && ours->table->id == theirs.table->id) {
    if (ours->table->changed != theirs.table->changed) transaction.borrow_contents(theirs.name, *theirs.table);
    return;
  }
  TableVersion table = *theirs.table;
  // Two tables swapped names. The history of this id here belongs to the other name.
  if (session.base()->find_by_id(table.id) != nullptr) table.id = session.database().environment().new_id();
  transaction.borrow_table(theirs.name, std::move(table));
}

/// A step goes with the tables that it wrote, or it would read their inputs' changes a second time.
void take_steps(Session& session, const Snapshot& theirs) {
  for (const auto& [name, step] : theirs.records.steps) {
    const auto ours = find_record(session.snapshot().records.steps, name);
    if (session.base()->includes(step->commit)) continue;
    const bool brings_tables = std::ranges::any_of(step->written, [&](const auto& output) {
      const Relation* table = session.snapshot().find_by_id(output.first);
      return table != nullptr && table->version == pending_version;
    });
    if (!ours || theirs.includes(ours->commit) || brings_tables) session.writable_transaction().set_step(name, *step);
  }
}

}  // namespace

std::vector<std::string> names_to_merge(const Snapshot& ours, const Snapshot& theirs, const std::string& branch) {
  std::set<std::string, NameOrder> all;
  for (const Snapshot* side : {&theirs, &ours}) {
    for (const auto& [name, relation] : side->relations) all.insert(name);
  }
  std::vector<std::string> names;
  for (const std::string& name : all) {
    const Relation* own = ours.find(name);
    const Relation* other = theirs.find(name);
    if (!has_unmerged_change(theirs, other, ours, own)) continue;
    const bool is_same_view = own != nullptr && other != nullptr && own->view && other->view &&
                              own->view->definition->settings == other->view->definition->settings;
    if (is_same_view) continue;
    if (has_unmerged_change(ours, own, theirs, other)) {
      throw ConflictError(fmt::format("both this branch and {} changed the {} {}", branch,
                                      (own != nullptr ? own : other)->kind(), name),
                          "make the change again on a new branch from this one");
    }
    names.push_back(name);
  }
  for (const std::string& name : names) {
    const Relation* taken = theirs.find(name);
    const Relation* twin = taken != nullptr ? ours.find_by_id(taken->table->id) : nullptr;
    const auto is_twins = [&](const std::string& merged) { return StringUtil::CIEquals(merged, twin->name); };
    if (twin == nullptr || std::ranges::any_of(names, is_twins)) continue;
    throw ConflictError(
        fmt::format("both this branch and {} changed the name of {}, which is {} there", branch, twin->name, name),
        "give it the same name on a new branch from this one");
  }
  return names;
}

void merge_names(Session& session, const Snapshot& theirs, const std::vector<std::string>& names,
                 const MergeSource& merge_source) {
  PendingCommit& transaction = session.writable_transaction();
  for (const std::string& name : names) {
    const Relation* taken = theirs.find(name);
    const Relation* renamed = taken != nullptr ? session.snapshot().find_by_id(taken->table->id) : nullptr;
    if (renamed != nullptr && session.snapshot().find(name) == nullptr)
      transaction.rename(std::string(renamed->name), taken->name);
  }
  RefreshRequest views;
  for (const std::string& name : names) {
    const Relation* taken = theirs.find(name);
    const Relation* own = session.snapshot().find(name);
    if (own != nullptr && own->source && merge_source(session, *own, taken)) continue;
    if (own != nullptr && (taken == nullptr || std::string_view(own->kind()) != taken->kind())) transaction.drop(name);
    if (taken == nullptr) continue;
    if (taken->view) {
      views.views.push_back({taken->name, taken->view->definition->settings});
      views.options.names.push_back(taken->name);
    } else if (taken->source) {
      transaction.create_table(taken->name, *taken->table->schema);
      transaction.set_source(name, {taken->source->kind, taken->source->settings, taken->source->from_project});
    } else {
      take_table(session, *taken);
    }
  }
  if (!views.views.empty()) refresh(session, views);
  for (const std::string& name : names) {
    if (const Relation* taken = theirs.find(name)) transaction.set_origin(name, taken->origin);
  }
  if (!names.empty()) take_steps(session, theirs);
  transaction.include(theirs);
}

}  // namespace lakelet
