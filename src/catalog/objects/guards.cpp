#include "catalog/objects/guards.h"

#include "catalog/conflicts.h"
#include "catalog/sql_object.h"

namespace lakelet {
namespace {

/// Returns the check's role if it must pass, and `earlier` does not have it just so.
const CheckRole* new_guard(const Relation& relation, const Snapshot& earlier) {
  const CheckRole* role = relation.check();
  if (role == nullptr || role->on_fail == OnFail::warn) return nullptr;
  const Relation* old = earlier.find(relation.name);
  const bool is_known =
      old != nullptr && old->view && old->view->definition->settings == relation.view->definition->settings;
  return is_known ? nullptr : role;
}

}  // namespace

NameSet names_to_vouch_for(const Writes& writes) {
  NameSet names;
  for (const auto& [name, write] : writes.relations) {
    const Relation* relation = writes.own.find(name);
    if (relation == nullptr || (!relation->view && !relation->source) || writes.untested.contains(name)) continue;
    names.insert(name);
    if (!relation->view || relation->check() != nullptr) continue;
    for (const ViewInput& input : relation->view->definition->inputs) names.insert(input.name);
    for (const std::string& plain : plain_views_in(relation->view->definition->uses)) names.insert(plain);
  }
  for (const auto& [key, object] : writes.records.objects) {
    if (object && object->kind == ObjectKind::plain_view) names.insert(object->name);
  }
  return names;
}

NameSet with_upstream(const Snapshot& snapshot, NameSet names) {
  for (std::vector<std::string> open(names.begin(), names.end()); !open.empty();) {
    const Relation* relation = snapshot.find(open.back());
    open.pop_back();
    if (relation == nullptr || !relation->view || relation->check() != nullptr) continue;
    for (const ViewInput& input : relation->view->definition->inputs) {
      const Relation* read = snapshot.find(input.name);
      if (read != nullptr && (read->view || read->source) && names.insert(input.name).second)
        open.push_back(input.name);
    }
  }
  return names;
}

void check_guards(const Writes& writes, const Snapshot& base, const Snapshot& head) {
  const NameSet vouched = names_to_vouch_for(writes);
  if (vouched.empty()) return;
  const auto has_new_rows = [&](const std::string& name) {
    const Relation* seen = base.find(name);
    const Relation* latest = head.find(name);
    return latest != nullptr && (latest->view || latest->source) &&
           (seen == nullptr || seen->table->changed != latest->table->changed);
  };
  for (const auto& [name, relation] : head.relations) {
    const CheckRole* role = new_guard(relation, base);
    if (role != nullptr &&
        std::ranges::any_of(role->guards, [&](const auto& guard) { return vouched.contains(guard); }))
      throw_conflict("added the check " + role->label);
  }
  for (const auto& [name, write] : writes.relations) {
    const CheckRole* role = write.table ? new_guard(writes.own.at(name), base) : nullptr;
    if (role != nullptr && std::ranges::any_of(role->guards, has_new_rows))
      throw_conflict("changed the rows that are to pass " + role->label);
  }
}

}  // namespace lakelet
