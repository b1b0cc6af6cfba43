#include "project/project_refresh.h"

#include "commands/catching_up.h"
#include "commands/commit.h"
#include "commands/holdback.h"
#include "commands/refresh_order.h"
#include "connectors/attaching.h"
#include "project/dropping.h"
#include "project/macros_and_tests.h"
#include "project/project_sinks.h"
#include "sources/files/archived_rows.h"
#include "sources/files/file_source.h"
#include "sources/postgres/connection_sources.h"
#include "sources/sources.h"
#include "sources/versioned/pull.h"

namespace lakelet {
namespace {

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

/// The settings of the PostgreSQL sources. Any other source has empty ones, which say only that it is no longer one.
DeclaredSources declare_sources(Session& session, const Project& project, bool allow_drop) {
  DeclaredSources declared;
  for (const FileSettings& source : project.file_sources) declared[source.name];
  for (const ProjectSource& source : project.versioned_sources) {
    Source& settings = declared[source.name];
    if (source.settings.kind != postgres::connector_kind) continue;
    if (const Relation* earlier = session.snapshot().find(source.name); earlier != nullptr && !allow_drop)
      check_can_drop(session, *earlier, project.folder);
    const auto connector = with_error_location<LakeletError>(
        source.origin, [&] { return make_source(session.database().options(), source.settings); });
    adopt_postgres_source(session.database(), *connector);
    session.database().attachments().sources.set(source.name, connector);
    settings = describe_source(*connector, source.options);
    settings.from_project = true;
  }
  return declared;
}

class ProjectRefresh {
 public:
  ProjectRefresh(Session& session, const Project& project, const RefreshOptions& options, const ProjectRunOptions& run,
                 RefreshGoal goal)
      : session_(session),
        project_(project),
        run_(run),
        request_{.options = options,
                 .views = project.models,
                 .plain_views = project.plain_models,
                 .checks = project.checks,
                 .stage = &stage,
                 .earlier = &report,
                 .goal = goal} {
    for (const FileSettings& source : project.file_sources) request_.sources.push_back(source.name);
    for (const ProjectSource& source : project.versioned_sources) request_.sources.push_back(source.name);
    request_.pull = [&](Session& current, const std::string& name, bool full) {
      return pull(current, project, name, full, run.allow_drop);
    };
  }

  /// Does all the work that goes into the transaction, starting from `before`. A conflict has it done again.
  void write(const RefreshStage& before) {
    stage = before;
    check_names_are_free(session_.snapshot(), project_);
    create_schemas(session_, project_);
    request_.declared_sources = declare_sources(session_, project_, run_.allow_drop);
    const MacroFiles macros = store_macros(session_, project_, stage);
    NameSet defined;
    for (const auto& [key, file] : macros) defined.insert(key);
    request_.views.resize(project_.models.size());
    for (ViewSpecification& test : specify_tests(session_.snapshot(), project_, stage))
      defined.insert(request_.views.emplace_back(std::move(test)).name);
    request_.on_failure = keeps_going() ? OnFailure::keep_going : OnFailure::look_on;

    const bool is_partial = !request_.options.names.empty() || !run_.exclude.empty() || !before.unready.empty();
    const DropRequest dropping{defined, stage, is_partial || has_faulty_file(), run_.allow_drop};
    std::vector<std::pair<std::string, std::string>> dropped;
    drop_undefined(session_, project_, dropping, dropped);
    report = refresh(session_, request_);
    const std::vector<Action> edits = bind_macros(session_, project_, macros, stage);
    if (request_.goal == RefreshGoal::commit && stage.first_error && !keeps_going()) throw_failures();
    drop_undefined(session_, project_, dropping, dropped);
    std::erase_if(dropped, [&](const auto& one) { return keep_test_of_unreached(one.first); });
    note_awaited_edits();
    if (request_.goal == RefreshGoal::commit) record_project_sinks(session_, project_);
    if (request_.goal == RefreshGoal::forecast && !stage.first_error) check_views_still_fit(session_, awaited_edits);

    report.actions.insert(report.actions.begin(), edits.begin(), edits.end());
    // A view that has been held back keeps what it reads.
    for (const auto& [name, title] : dropped) {
      if (!stage.is_lost(name)) report.dropped.push_back(title);
    }
  }

  RefreshStage stage;
  Report report;
  NameSet awaited_edits;

 private:
  /// A test whose file was renamed gets its successor only when its models are refreshed. Until then, the old one goes
  /// on guarding them against other callers. Returns whether `name` is such a test, and has been put back.
  bool keep_test_of_unreached(const std::string& name) {
    const Relation* test = session_.base()->find(name);
    if (test == nullptr || test->check() == nullptr || test->check()->guards.empty()) return false;
    const auto is_unreached = [&](const std::string& guard) {
      const bool is_refreshed = project_.has_model(guard) || project_.has_source(guard);
      return stage.unready.contains(guard) || stage.excluded.contains(guard) ||
             (is_refreshed && !stage.done.contains(guard));
    };
    NameSet read;
    for (const ViewInput& input : test->view->definition->inputs) read.insert(input.name);
    const auto is_edited = [&](const std::string& input) { return is_redefined(session_, input); };
    if (!std::ranges::all_of(test->check()->guards, is_unreached) ||
        std::ranges::any_of(with_uses(read, test->view->definition->uses), is_edited))
      return false;
    session_.writable_transaction().revert(name);
    return true;
  }

  /// A model that waits for a step still has its old definition, which the edits of its other inputs may break.
  void note_awaited_edits() {
    awaited_edits.clear();
    for (const auto* views : {&request_.views, &request_.plain_views}) {
      for (const ViewSpecification& view : *views) {
        if (stage.unready.contains(view.name) && !stage.is_lost(view.name)) awaited_edits.insert(view.name);
      }
    }
  }

  /// Whether a file of macros, or a test that does not parse, has failed. Nothing tells what depends on such a file.
  bool has_faulty_file() const {
    return std::ranges::any_of(stage.failed, [&](const auto& entry) { return !stage.unready.contains(entry.first); });
  }

  bool keeps_going() const {
    if (request_.goal == RefreshGoal::forecast || has_faulty_file()) return false;
    return run_.keep_going || !project_.steps.empty() || request_.goal == RefreshGoal::test;
  }

  [[noreturn]] void throw_failures() const {
    try {
      std::rethrow_exception(stage.first_error);
    } catch (LakeletError& error) {
      error.set_failures(stage.failures);
      throw;
    }
  }

  Session& session_;
  const Project& project_;
  const ProjectRunOptions& run_;
  RefreshRequest request_;
};

}  // namespace

Report refresh_project(Session& session, const Project& project, const RefreshOptions& options,
                       const ProjectRunOptions& run, RefreshGoal goal, RefreshStage& stage) {
  ProjectRefresh attempt(session, project, options, run, goal);
  const auto work = [&] { attempt.write(stage); };
  if (goal == RefreshGoal::commit) {
    commit(session, {.operation = "run",
                     .work = work,
                     .replay = Replay::only_conflicting,
                     .report = &attempt.report,
                     .throws_for_sinks = false,
                     .does_upkeep = true,
                     .awaited_edits = &attempt.awaited_edits});
  } else {
    session.with_gc_conflicts(work);
  }
  stage = std::move(attempt.stage);
  return std::move(attempt.report);
}

}  // namespace lakelet
