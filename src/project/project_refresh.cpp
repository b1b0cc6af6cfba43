#include "project/project_refresh.h"

#include "base/credentials.h"
#include "commands/commit.h"
#include "connectors/attaching.h"
#include "lakelet/suggestion.h"
#include "sinks/delivery.h"
#include "sources/files/archived_rows.h"
#include "sources/files/file_source.h"
#include "sources/sources.h"
#include "sources/versioned/pull.h"
#include "steps/open_run.h"

namespace lakelet {
namespace {

bool is_from_project(const Relation& relation) {
  if (relation.view) return relation.view->definition->settings.from_project;
  return relation.source && relation.source->from_project;
}

void check_names_are_free(const Snapshot& snapshot, const Project& project) {
  project.for_each_source_and_model([&](const std::string& name, const std::string& origin) {
    const Relation* relation = snapshot.find(name);
    if (relation == nullptr || is_from_project(*relation)) return;
    throw InvalidInputError(fmt::format("{}: the lake has a {} named {} that the project did not create", origin,
                                        relation->kind(), relation->name),
                            "choose another name, or drop that one first");
  });
}

/// A step's table does not exist until the step has run, so the project's views of its predecessor go too.
void drop_with_readers(Session& session, const std::string& name, std::vector<std::string>& dropped) {
  for (const std::string& reader : session.snapshot().readers_of(name)) {
    const Relation* view = session.snapshot().find(reader);
    if (view != nullptr && is_from_project(*view)) drop_with_readers(session, reader, dropped);
  }
  dropped.push_back(name);
  session.writable_transaction().drop(name);
}

/// With `spare_read`, what a view still reads stays, unless the project needs its name. The refresh may not reach that
/// view, and so not learn that it has been edited to read something else.
void drop_undefined(Session& session, const Project& project, bool spare_read, bool allow_drop,
                    std::vector<std::string>& dropped) {
  const auto is_written = [&](const std::string& name) {
    return std::ranges::any_of(project.steps,
                               [&](const StepDefinition& step) { return lists_table(step.writes, name); });
  };
  const auto must_go = [&](const Relations::value_type& entry) {
    const auto& [name, relation] = entry;
    const bool is_model = find_named(project.models, name) != nullptr;
    const bool is_source = project.has_source(name);
    if (!is_from_project(relation) || (relation.view ? is_model : is_source)) return false;
    return !spare_read || is_model || is_source || is_written(name) || session.snapshot().readers_of(name).empty();
  };
  while (true) {
    const Relations& relations = session.snapshot().relations;
    const auto found = std::ranges::find_if(relations, must_go);
    if (found == relations.end()) return;
    const std::string name = found->first;
    if (!allow_drop) check_can_drop(session, found->second, project.folder);
    if (is_written(name)) {
      drop_with_readers(session, name, dropped);
    } else {
      dropped.push_back(name);
      session.writable_transaction().drop(name);
    }
  }
}

/// The order of the work comes from the tables that the binder asks for, and it asks for none in a schema that is not
/// there yet.
void create_schemas(Session& session, const Project& project) {
  const auto create = [&](const std::string& name, const std::string& origin) {
    const std::string schema = QualifiedName::parse(name).schema;
    if (StringUtil::CIEquals(schema, default_schema) || session.snapshot().schemas.contains(schema)) return;
    with_error_location<LakeletError>(origin, [&] { session.writable_transaction().create_schema(schema); });
  };
  project.for_each_source_and_model(create);
  for (const StepDefinition& step : project.steps) {
    for (const std::string& table : step.writes) create(table, step.origin);
  }
}

SourceReport pull(Session& session, const Project& project, const std::string& name, bool full, bool allow_drop) {
  if (const FileSettings* files = find_named(project.file_sources, name)) {
    return pull_project_files(session, *files, project.folder, full, allow_drop);
  }
  const ProjectSource* source = find_named(project.versioned_sources, name);
  if (source == nullptr) return pull_source(session, name, full);
  if (const Relation* earlier = session.snapshot().find(name); earlier != nullptr && !allow_drop) {
    check_can_drop(session, *earlier, project.folder);
  }
  std::shared_ptr<VersionedSource> connector;
  with_error_location<LakeletError>(source->origin,
                                    [&] { connector = make_source(session.database().options(), source->settings); });
  session.database().attachments().sources.set(name, connector);
  Source settings = describe_source(*connector, source->options);
  settings.from_project = true;
  return pull_versioned(session, name, *connector, std::move(settings), full);
}

void record_project_sink(Session& session, const Project& project, const ProjectSink& sink) {
  if (session.snapshot().find(sink.view) == nullptr) {
    if (find_named(project.models, sink.view) != nullptr) return;
    std::vector<std::string> models;
    for (const ViewSpecification& model : project.models) models.push_back(model.name);
    throw InvalidInputError(fmt::format("there is no model named {}", sink.view),
                            suggest(sink.view, models, fmt::format("write models/{}.sql", sink.view)));
  }
  const std::shared_ptr<Sink> connector = make_sink(session.database().options(), sink.settings, sink.options);
  const auto known = find_record(session.snapshot().records.sinks, sink.name);
  if (known && known->from_project && known->location != without_secrets(connector->location())) {
    session.writable_transaction().set_sink(sink.name, std::nullopt);
  }
  record_sink(session, sink.view, *connector, true);
  session.database().attachments().sinks.set(sink.name, connector);
}

/// Makes the lake's sinks match the project's, but only on main, so that a trial on a branch never writes them.
void record_project_sinks(Session& session, const Project& project) {
  if (session.database().options().branch != main_branch) return;
  for (const auto& [name, sink] : Records<SinkRecord>(session.snapshot().records.sinks)) {
    if (!sink->from_project || find_named(project.sinks, name) != nullptr) continue;
    session.writable_transaction().set_sink(name, std::nullopt);
  }
  for (const ProjectSink& sink : project.sinks) {
    with_error_location<LakeletError>(sink.origin, [&] { record_project_sink(session, project, sink); });
  }
}

}  // namespace

Report refresh_project(Session& session, const Project& project, const RefreshOptions& options,
                       const ProjectRunOptions& run, RefreshStage& stage) {
  RefreshStage attempt;
  RefreshRequest request{.options = options, .views = project.models, .stage = &attempt};
  for (const FileSettings& source : project.file_sources) request.sources.push_back(source.name);
  for (const ProjectSource& source : project.versioned_sources) request.sources.push_back(source.name);
  request.pull = [&](Session& current, const std::string& name, bool full) {
    return pull(current, project, name, full, run.allow_drop);
  };

  const bool is_partial = !options.names.empty() || !stage.unready.empty();
  Report report;
  request.earlier = &report;
  const auto work = [&] {
    attempt = stage;
    std::vector<std::string> dropped;
    check_names_are_free(session.snapshot(), project);
    drop_undefined(session, project, is_partial, run.allow_drop, dropped);
    create_schemas(session, project);
    report = refresh(session, request);
    drop_undefined(session, project, is_partial, run.allow_drop, dropped);
    record_project_sinks(session, project);
    report.dropped = std::move(dropped);
  };
  try {
    commit(session, {.operation = "run",
                     .work = work,
                     .replay = Replay::only_conflicting,
                     .report = &report,
                     .throws_for_sinks = false,
                     .does_upkeep = true});
  } catch (const LakeletError&) {
    stage.current = attempt.current;
    throw;
  }
  stage = std::move(attempt);
  return report;
}

}  // namespace lakelet
