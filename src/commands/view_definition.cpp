#include "commands/view_definition.h"

#include "plan/translation/bound_query.h"

namespace lakelet {
namespace {

void check_for_cycle(const Snapshot& snapshot, const std::string& name, const std::vector<ViewInput>& inputs,
                     std::vector<std::string>& path, NameSet& cleared) {
  for (const ViewInput& input : inputs) {
    if (StringUtil::CIEquals(input.name, name)) throw_view_cycle(path);
    const Relation* relation = snapshot.find(input.name);
    if (relation == nullptr || !relation->view || !cleared.insert(input.name).second) continue;
    path.push_back("view " + relation->name);
    check_for_cycle(snapshot, name, relation->view->definition->inputs, path, cleared);
    path.pop_back();
  }
}

NameSet names_read_by_views(const Snapshot& snapshot) {
  NameSet names;
  for (const auto& [name, relation] : snapshot.relations) {
    if (!relation.view) continue;
    for (const ViewInput& input : relation.view->definition->inputs) names.insert(input.name);
  }
  return names;
}

}  // namespace

void complete_specification(Session& session, ViewSpecification& view) {
  view.name = canonical_name(view.name);
  const Relation* existing = session.snapshot().find(view.name);
  if (existing != nullptr && !existing->view) {
    throw InvalidInputError(fmt::format("{}: there is already a {} of that name", view.sql().origin, existing->kind()),
                            "give the view another name");
  }
  if (existing != nullptr) view.name = existing->name;
  if (!view.settings.time_zone.empty()) return;
  // A tool that defines each view anew on every run also says each time what its zone is.
  const bool keeps_zone = existing != nullptr && !session.database().options().may_break_views;
  view.settings.time_zone =
      keeps_zone ? existing->view->definition->settings.time_zone : session.user_connection().time_zone();
}

void throw_view_cycle(const std::vector<std::string>& origins) {
  throw InvalidInputError(
      fmt::format("views form a cycle: {} reads {}", fmt::join(origins, " reads "), origins.front()),
      "remove one of those references");
}

ViewReport define_view(Session& session, ViewSpecification view, bool replace, bool full) {
  complete_specification(session, view);
  if (session.snapshot().find(view.name) != nullptr) {
    if (!replace) {
      throw InvalidInputError(fmt::format("there is already a view named {}", view.name),
                              "choose another name, or replace it");
    }
    std::vector<std::string> path{view.sql().origin};
    NameSet cleared;
    check_for_cycle(session.snapshot(), view.name, bind_query(session.connection(), view.sql()).inputs, path, cleared);
  }
  return refresh_view(session, view, session.database().environment().now(), full);
}

void check_new_names_for_cycles(const Session& session) {
  std::optional<NameSet> read_names;
  for (const auto& [name, write] : session.transaction().writes().relations) {
    const Relation* view = session.snapshot().find(name);
    const Relation* old = session.base()->find(name);
    if (view == nullptr || !view->view || (old != nullptr && old->table->id == view->table->id)) continue;
    if (!read_names) read_names = names_read_by_views(*session.base());
    if (!read_names->contains(name)) continue;
    std::vector<std::string> path{"view " + view->name};
    NameSet cleared;
    check_for_cycle(session.snapshot(), name, view->view->definition->inputs, path, cleared);
  }
}

}  // namespace lakelet
