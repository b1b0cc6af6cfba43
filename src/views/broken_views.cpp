#include "views/broken_views.h"

#include "plan/translation/bound_query.h"
#include "query/objects/object_definitions.h"
#include "views/view_planning.h"

namespace lakelet {

std::optional<std::string> find_breakage(const DatabasePtr& database, const SnapshotPtr& snapshot,
                                         const std::string& key) {
  Session session(database, snapshot);
  try {
    with_lakelet_errors([&] {
      if (const ObjectPtr object = find_record(snapshot->records.objects, key)) return bind_object(session, *object, key);
      const Relation& view = snapshot->view_at(split_key(key).second);
      plan_view(session, {view.name, view.view->definition->settings});
    });
    return std::nullopt;
  } catch (const InvalidInputError& error) {
    return error.what();
  } catch (const NotFoundError& error) {
    return error.what();
  }
}

bool was_already_broken(Session& session, const std::string& key) {
  const Snapshot& base = *session.base();
  if (const ObjectPtr object = find_record(session.snapshot().records.objects, key)) {
    if (object != find_record(base.records.objects, key)) return false;
  } else {
    const Relation& view = session.snapshot().at(split_key(key).second);
    const Relation* old = base.find(view.name);
    if (old == nullptr || !old->view || old->view->definition != view.view->definition) return false;
  }
  return find_breakage(session.shared_database(), session.base(), key).has_value();
}

}  // namespace lakelet
