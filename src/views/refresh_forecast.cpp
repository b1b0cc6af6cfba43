#include "views/refresh_forecast.h"

#include "views/view_time.h"

namespace lakelet {
namespace {

/// Says why a view that keeps its plan has work to do, if it has.
std::optional<std::string> find_news(Session& session, const ViewSpecification& view, Timestamp now,
                                     const NameSet& changing) {
  const auto stored = session.snapshot().at(view.name).view;
  const ViewDefinition& definition = *stored->definition;
  for (std::size_t i = 0; i < definition.inputs.size(); ++i) {
    const std::string& input = definition.inputs[i].name;
    if (changing.contains(input) || session.transaction().position(input) != stored->positions[i])
      return input + " changes";
  }
  if (definition.stability == Stability::unrepeatable) return "its query can give other rows each time";
  if (definition.stability == Stability::time && has_time_moved(session, view, stored->refreshed_at, now))
    return "the time has moved on";
  return std::nullopt;
}

}  // namespace

std::optional<Action> forecast_refresh(Session& session, const ViewSpecification& view, Timestamp now, bool full,
                                       const NameSet& changing) {
  const Relation* stored = session.snapshot().find(view.name);
  const bool is_new = stored == nullptr || stored->view->definition->engine.empty();
  const bool is_edited = !is_defined_as(session.snapshot(), view);
  if (const std::optional<std::string> reason = plan_without_running(session, view, now, full))
    return Action{view.name, is_new ? "built" : "rebuilt", *reason};
  const std::optional<std::string> news = find_news(session, view, now, changing);
  if (!news && is_edited) return Action{view.name, "redefined", "its rows stay as they are"};
  if (!news) return std::nullopt;
  const View& kept = *session.snapshot().at(view.name).view;
  if (!kept.definition->plan) return Action{view.name, "rebuilt", *news + ", and " + kept.definition->full_reason};
  if (!kept.has_state) return Action{view.name, "rebuilt", *news + ", and it has no state"};
  return Action{view.name, "refreshed", *news};
}

}  // namespace lakelet
