#include "project/run.h"

#include "connectors/files/file_source.h"
#include "connectors/sources.h"

namespace lakelet {
namespace {

template <class Definition>
const Definition* find_named(const std::vector<Definition>& definitions, const std::string& name) {
  const auto found = std::ranges::find_if(
      definitions, [&](const Definition& one) { return duckdb::StringUtil::CIEquals(one.name, name); });
  return found == definitions.end() ? nullptr : &*found;
}

bool is_from_project(const Relation& relation) {
  if (relation.view) return relation.view->definition->settings.from_project;
  return relation.source && relation.source->from_project;
}

void check_names_are_free(const Snapshot& snapshot, const Project& project) {
  const auto check = [&](const std::string& name, const std::string& origin) {
    const Relation* relation = snapshot.find(name);
    if (relation == nullptr || is_from_project(*relation)) return;
    throw InvalidInputError(fmt::format("{}: the lake has a {} named {} that the project did not create", origin,
                                        relation->kind(), relation->name),
                            "choose another name, or drop that one first");
  };
  for (const FileSettings& source : project.sources) check(source.name, source.origin());
  for (const ViewSpecification& model : project.models) check(model.name, model.origin);
}

/// With `spare_read`, what a view still reads stays, unless the project needs its name. A run of selected models may
/// not reach that view, and so not learn that it has been edited to read something else.
void drop_undefined(Session& session, const Project& project, bool spare_read, std::vector<std::string>& dropped) {
  const auto must_go = [&](const Relations::value_type& entry) {
    const auto& [name, relation] = entry;
    const bool is_model = find_named(project.models, name) != nullptr;
    const bool is_source = find_named(project.sources, name) != nullptr;
    if (!is_from_project(relation) || (relation.view ? is_model : is_source)) return false;
    return !spare_read || is_model || is_source || session.snapshot().readers_of(name).empty();
  };
  while (true) {
    const Relations& relations = session.snapshot().relations;
    const auto found = std::ranges::find_if(relations, must_go);
    if (found == relations.end()) return;
    dropped.push_back(found->first);
    session.writable_transaction().drop(dropped.back());
  }
}

}  // namespace

Report run_project(const DatabasePtr& database, const Project& project, const RefreshOptions& options) {
  RefreshRequest request{.options = options, .views = project.models};
  for (const FileSettings& source : project.sources) request.sources.push_back(source.name);
  request.pull = [&](Session& session, const std::string& name, bool full) {
    const FileSettings* settings = find_named(project.sources, name);
    return settings != nullptr ? pull_project_files(session, *settings, project.folder, full)
                               : pull_source(session, name, full);
  };

  Session session(database);
  Report report;
  session.transact("run", [&] {
    const bool is_selective = !options.names.empty();
    std::vector<std::string> dropped;
    check_names_are_free(session.snapshot(), project);
    drop_undefined(session, project, is_selective, dropped);
    report = refresh(session, request);
    drop_undefined(session, project, is_selective, dropped);
    settle_views(session);
    report.dropped = std::move(dropped);
  });
  report.version = session.snapshot().version;
  return report;
}

}  // namespace lakelet
