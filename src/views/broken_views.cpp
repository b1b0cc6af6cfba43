#include "views/broken_views.h"

#include "plan/translation/bound_query.h"
#include "query/objects/object_definitions.h"
#include "views/checks/check_views.h"
#include "views/view_columns.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

bool may_bind_otherwise(const Snapshot& snapshot, const ViewDefinition& definition) {
  const auto is_gone = [&](const ViewInput& input) { return snapshot.find(input.name) == nullptr; };
  return find_changed_use(snapshot, definition.uses) || std::ranges::any_of(definition.inputs, is_gone) ||
         find_altered_input(snapshot, definition) != nullptr;
}

}  // namespace

std::optional<std::string> find_breakage(const DatabasePtr& database, const SnapshotPtr& snapshot,
                                         const std::string& key) {
  Session session(database, snapshot);
  try {
    with_lakelet_errors([&] {
      if (const ObjectPtr object = find_record(snapshot->records.objects, key))
        return bind_object(session, *object, key);
      const Relation& view = snapshot->view_at(split_key(key).second);
      plan_view(session, {view.name, view.view->definition->settings});
    });
    return std::nullopt;
  } catch (const InvalidInputError& error) {
    return error.what();
  } catch (const NotFoundError& error) {
    return error.what();
  } catch (const UnsupportedError& error) {
    return error.what();
  }
}

std::optional<std::string> find_view_breakage(const DatabasePtr& database, const SnapshotPtr& snapshot,
                                              const Relation& view) {
  if (may_bind_otherwise(*snapshot, *view.view->definition)) {
    if (auto error = find_breakage(database, snapshot, relation_key(view.name))) return error;
  }
  for (const std::string& name : snapshot->checks_of(view.name)) {
    const Relation& check = snapshot->at(name);
    if (may_bind_otherwise(*snapshot, *check.view->definition) && find_breakage(database, snapshot, relation_key(name)))
      return fmt::format("the check {} no longer fits what it reads", check_title(*check.check()));
  }
  return std::nullopt;
}

bool was_already_broken(Session& session, const std::string& key) {
  const Snapshot& base = *session.base();
  std::string old_key = key;
  if (const ObjectPtr object = find_record(session.snapshot().records.objects, key)) {
    if (object != find_record(base.records.objects, key)) return false;
  } else {
    const Relation& view = session.snapshot().at(split_key(key).second);
    const Relation* old = base.find_by_id(view.table->id);
    if (old == nullptr || !old->view || old->view->definition != view.view->definition) return false;
    old_key = relation_key(old->name);
  }
  return find_breakage(session.shared_database(), session.base(), old_key).has_value();
}

}  // namespace lakelet
