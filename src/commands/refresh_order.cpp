#include "commands/refresh_order.h"

#include "plan/translation/bound_query.h"
#include "query/objects/object_definitions.h"

namespace lakelet {
namespace {

NameSet stored_inputs(const ViewDefinition& definition) {
  NameSet names;
  for (const ViewInput& input : definition.inputs) names.insert(input.name);
  return with_uses(std::move(names), definition.uses);
}

NameSet names_requested_by(Session& session, const ViewSpecification& view) {
  Connection& connection = session.connection();
  const LookupScope lookups(connection);
  try {
    bind_query(connection, view.sql());
  } catch (const LakeletError&) {
    // If the error remains once its inputs are up to date, building the view reports it.
    session.workspace().cancellation.check();
  }
  return with_uses(lookups.requested_names(), lookups.uses());
}

}  // namespace

NameSet with_uses(NameSet names, const ObjectUses& uses) {
  for (const auto& [key, meaning] : uses) {
    const auto [kind, name] = split_key(key);
    names.insert(kind == ObjectKind::plain_view ? name : key);
  }
  return names;
}

NameSet visit_inputs(Session& session, const ViewSpecification& view, bool may_edit_objects, const VisitName& visit) {
  const auto visit_all = [&](const NameSet& names) { return std::ranges::count_if(names, visit) != 0; };
  const auto stored =
      is_defined_as(session.snapshot(), view) ? session.snapshot().at(view.name).view->definition : nullptr;
  const auto is_current = [&] {
    return stored && !stored->engine.empty() && !find_changed_use(session.snapshot(), stored->uses);
  };
  NameSet names;
  if (!is_current() || (may_edit_objects && !stored->uses.empty())) {
    // These come first, since the binder would look through a plain view that is about to be replaced.
    names = relations_named_by(session.snapshot(), names_in_query(view.sql()));
    visit_all(names);
  }
  if (is_current()) {
    names = stored_inputs(*stored);
    visit_all(names);
    return names;
  }
  // Only the binder knows the names that are given as text, and it stops at the first that does not exist yet.
  NameSet requested;
  do {
    requested = names_requested_by(session, view);
  } while (visit_all(requested));
  names.merge(requested);
  return names;
}

}  // namespace lakelet
