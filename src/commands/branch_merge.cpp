#include "commands/branch_merge.h"

#include "catalog/objects/comments.h"
#include "commands/refresh.h"
#include "query/objects/object_definitions.h"

namespace lakelet {
namespace {

/// Whether `side` has done something to a name that `other` has not seen. A side that lacks the name passes null.
template <class Named>
bool has_unmerged_change(const Snapshot& side, const Named* own, const Snapshot& other, const Named* others) {
  return own != nullptr ? !other.includes(own->origin.changed) : side.includes(others->origin.created);
}

[[noreturn]] void throw_both_changed(const std::string& branch, const std::string& what) {
  throw ConflictError(fmt::format("both this branch and {} changed {}", branch, what),
                      "make the change again on a new branch from this one");
}

/// Returns the objects that only the other branch changed, with null for those that it dropped.
Records<SqlObject> objects_to_merge(const Snapshot& ours, const Snapshot& theirs, const std::string& branch) {
  Records<SqlObject> all = theirs.records.objects;
  for (const auto& [key, object] : ours.records.objects) all.try_emplace(key, nullptr);
  std::erase_if(all, [&](const auto& entry) {
    const auto& [key, other] = entry;
    const ObjectPtr own = find_record(ours.records.objects, key);
    if (!has_unmerged_change(theirs, other.get(), ours, own.get())) return true;
    if (!has_unmerged_change(ours, own.get(), theirs, other.get())) return false;
    if (own && other && own->meaning == other->meaning) return true;
    throw_both_changed(branch, describe_key(ours, key));
  });
  return all;
}

/// Neither list shows a conflict if one branch gave a name to a relation, and the other to a plain view.
void check_plain_views(const Snapshot& ours, const Snapshot& theirs, const std::vector<std::string>& names,
                       const std::string& branch) {
  const Records<SqlObject> objects = objects_to_merge(ours, theirs, branch);
  const NameSet merged(names.begin(), names.end());
  for (const Snapshot* side : {&ours, &theirs}) {
    for (const auto& [key, object] : side->records.objects) {
      if (object->kind != ObjectKind::plain_view) continue;
      const bool has_view = (objects.contains(key) ? theirs : ours).records.objects.contains(key);
      if (has_view && (merged.contains(object->name) ? theirs : ours).find(object->name) != nullptr)
        throw_both_changed(branch, "what has the name " + object->name);
    }
  }
}

/// Checks and comments know their subject by name, so they could not follow a rename on the other side. Only our own
/// comments do, since the merge itself renames their subject.
void check_renamed_subjects(const Snapshot& side, bool is_ours, const Snapshot& other, const std::string& branch) {
  for (const auto& [name, relation] : side.relations) {
    if (other.find(name) != nullptr || !other.includes(relation.origin.created)) continue;
    const auto is_new_check = [&](const std::string& check) { return !other.includes(side.at(check).origin.changed); };
    const auto is_new_comment = [&](const ObjectPtr& comment) { return !other.includes(comment->origin.changed); };
    const bool has_news = std::ranges::any_of(side.checks_of(name), is_new_check) ||
                          (!is_ours && std::ranges::any_of(comments_of(side, relation_key(name)), is_new_comment));
    if (has_news && other.find_by_id(relation.table->id) != nullptr)
      throw_both_changed(branch, describe_key(side, relation_key(name)));
  }
}

/// Whether both branches define the view alike, and yet it has other columns there, as one of `*` can.
bool has_other_columns_there(const Relation& own, const Snapshot& theirs) {
  const Relation* other = theirs.find(own.name);
  if (!own.view || own.check() != nullptr || other == nullptr || !other->view) return false;
  const Fields& ours = own.table->schema->fields;
  const Fields& others = other->table->schema->fields;
  return own.view->definition->settings == other->view->definition->settings &&
         (names_of(ours) != names_of(others) || types_of(ours) != types_of(others));
}

void take_object(Session& session, SqlObject object) {
  PendingCommit& transaction = session.writable_transaction();
  if (object.kind != ObjectKind::comment) transaction.create_schema(QualifiedName::parse(object.name).schema);
  object.keeps_origin = true;
  const std::string key = object.key();
  transaction.set_object(key, std::make_shared<const SqlObject>(std::move(object)));
}

/// Comments come last, since they need their subjects.
void take_comments(Session& session, const Snapshot& theirs, const Records<SqlObject>& objects) {
  for (const auto& [key, object] : objects) {
    if (!object && split_key(key).first == ObjectKind::comment) session.writable_transaction().set_object(key, nullptr);
  }
  for (const auto& [key, comment] : theirs.records.objects) {
    if (comment->kind != ObjectKind::comment || !has_subject(session.snapshot(), subject_of_comment(key))) continue;
    // A subject that has become another kind of thing was dropped on the way, with the comments that both sides have.
    const ObjectPtr wanted = objects.contains(key) ? comment : find_record(session.base()->records.objects, key);
    if (wanted && wanted != find_record(session.snapshot().records.objects, key)) take_object(session, *wanted);
  }
}

/// Returns the checks to declare: those that the other branch changed, and those that went with a subject that was
/// dropped on the way. A check whose subject this branch has dropped is left out.
std::vector<const Relation*> checks_to_take(const Session& session, const Snapshot& theirs, const NameSet& names) {
  const Snapshot& own = session.snapshot();
  std::vector<const Relation*> checks;
  for (const auto& [name, relation] : theirs.relations) {
    const CheckRole* role = relation.check();
    if (role == nullptr) continue;
    const bool has_subject = role->is_test() || has_key(own, relation_key(role->guards.front())) ||
                             (names.contains(role->guards.front()) && theirs.find(role->guards.front()) != nullptr);
    const Relation* wanted = names.contains(name) ? &relation : nullptr;
    if (wanted == nullptr && own.find(name) == nullptr) wanted = session.base()->find(name);
    if (wanted != nullptr && has_subject) checks.push_back(wanted);
  }
  return checks;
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
  NameSet all;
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
    if (has_unmerged_change(ours, own, theirs, other))
      throw_both_changed(branch, describe_key(own != nullptr ? ours : theirs, relation_key(name)));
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
  check_plain_views(ours, theirs, names, branch);
  check_renamed_subjects(ours, true, theirs, branch);
  check_renamed_subjects(theirs, false, ours, branch);
  return names;
}

void merge_names(Session& session, const Snapshot& theirs, const std::vector<std::string>& names,
                 const MergeSource& merge_source) {
  PendingCommit& transaction = session.writable_transaction();
  // `names_to_merge` has refused any conflict among these.
  const Records<SqlObject> objects = objects_to_merge(session.snapshot(), theirs, "");
  for (const auto& [key, object] : objects) {
    if (!object && split_key(key).first != ObjectKind::comment) drop_object(session, key);
  }
  for (const std::string& name : names) {
    const Relation* taken = theirs.find(name);
    const Relation* renamed = taken != nullptr ? session.snapshot().find_by_id(taken->table->id) : nullptr;
    if (renamed != nullptr && session.snapshot().find(name) == nullptr)
      transaction.rename(std::string(renamed->name), taken->name);
  }
  RefreshRequest views;
  const auto take_view = [&](const Relation& view) {
    views.views.push_back({view.name, view.view->definition->settings});
    views.options.names.push_back(view.name);
  };
  for (const std::string& name : names) {
    const Relation* taken = theirs.find(name);
    const Relation* own = session.snapshot().find(name);
    if (own != nullptr && own->source && merge_source(session, *own, taken)) continue;
    if (own != nullptr && (taken == nullptr || std::string_view(own->kind()) != taken->kind())) transaction.drop(name);
    if (taken == nullptr) continue;
    if (taken->view) {
      if (taken->check() == nullptr) take_view(*taken);
    } else if (taken->source) {
      transaction.create_table(taken->name, *taken->table->schema);
      transaction.set_source(name, {taken->source->kind, taken->source->settings, taken->source->from_project});
    } else {
      take_table(session, *taken);
    }
  }
  for (const auto& [key, object] : objects) {
    if (object && object->kind != ObjectKind::comment) take_object(session, *object);
  }
  for (const Relation* check : checks_to_take(session, theirs, {names.begin(), names.end()})) take_view(*check);
  // What is merged may read those columns, or be a comment on one.
  for (const auto& [name, relation] : session.snapshot().relations) {
    if ((!names.empty() || !objects.empty()) && has_other_columns_there(relation, theirs)) take_view(relation);
  }
  if (!views.views.empty()) refresh(session, views);
  take_comments(session, theirs, objects);
  for (const std::string& name : names) {
    const Relation* taken = theirs.find(name);
    if (taken != nullptr && session.snapshot().find(name) != nullptr) transaction.set_origin(name, taken->origin);
  }
  if (!names.empty()) take_steps(session, theirs);
  transaction.include(theirs);
}

}  // namespace lakelet
