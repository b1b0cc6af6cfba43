#include "project/project_sinks.h"

#include "base/credentials.h"
#include "base/errors.h"
#include "connectors/attaching.h"
#include "lakelet/suggestion.h"
#include "sinks/delivery.h"

namespace lakelet {
namespace {

/// Returns false if the sink's model has yet to be built.
bool has_view_for(Session& session, const Project& project, const ProjectSink& sink) {
  if (session.snapshot().find(sink.view) != nullptr) return true;
  if (project.has_model(sink.view)) return false;
  std::vector<std::string> models;
  for (const ViewSpecification& model : project.models) models.push_back(model.name);
  throw InvalidInputError(fmt::format("there is no model named {}", sink.view),
                          suggest(sink.view, models, fmt::format("write models/{}.sql", sink.view)));
}

void record_project_sink(Session& session, const Project& project, const ProjectSink& sink) {
  if (!has_view_for(session, project, sink)) return;
  const std::shared_ptr<Sink> connector = make_sink(session.database().options(), sink.settings, sink.options);
  const auto known = find_record(session.snapshot().records.sinks, sink.name);
  if (known && known->from_project && known->location != without_secrets(connector->location())) {
    session.writable_transaction().set_sink(sink.name, std::nullopt);
  }
  record_sink(session, sink.view, *connector, true);
  session.database().attachments().sinks.set(sink.name, connector);
}

}  // namespace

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

std::vector<Action> forecast_sinks(Session& session, const Project& project, const NameSet& changing) {
  std::vector<Action> actions;
  if (session.database().options().branch != main_branch) return actions;
  for (const ProjectSink& sink : project.sinks) {
    if (!with_error_location<LakeletError>(sink.origin, [&] { return has_view_for(session, project, sink); })) continue;
    const bool is_new = !session.snapshot().records.sinks.contains(sink.name);
    if (is_new || changing.contains(sink.view))
      actions.push_back({"sink " + sink.name, "written", is_new ? "it is new" : sink.view + " changes"});
  }
  return actions;
}

}  // namespace lakelet
