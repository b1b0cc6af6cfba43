#include "commands/refresh_state.h"

#include "views/checks/check_views.h"
#include "views/refresh_forecast.h"

namespace lakelet {

RefreshState::RefreshState(Session& of_session, const RefreshRequest& for_request)
    : session(of_session),
      request(for_request),
      now(request.options.at.value_or(session.database().environment().now())),
      stage(request.stage != nullptr ? *request.stage : own_stage),
      holdback(session, stage, report, request.goal != RefreshGoal::test) {}

bool RefreshState::is_written(const std::string& name) const {
  const Relation* relation = session.snapshot().find(name);
  return relation != nullptr && relation->version == pending_version;
}

bool RefreshState::only_forecasts() const {
  return request.goal == RefreshGoal::forecast || (request.on_failure == OnFailure::look_on && !stage.failures.empty());
}

bool RefreshState::attempt(const std::string& name, const std::string& title, const std::function<void()>& work) {
  try {
    session.with_gc_conflicts(std::cref(work));
    return true;
  } catch (const CancelledError&) {
    throw;
  } catch (const ConflictError&) {
    throw;
  } catch (const LakeletError& error) {
    if (request.on_failure == OnFailure::stop) throw;
    session.workspace().cancellation.check_now();
    session.connection().roll_back();
    stage.fail(name, title, error);
    return false;
  }
}

void RefreshState::forecast(const ViewSpecification& view) {
  std::optional<Action> action = forecast_refresh(session, view, now, request.options.full, stage.changing);
  if (!action) return;
  if (action->verb != "redefined") stage.changing.insert(view.name);
  if (view.settings.check) action->name = check_title(*view.settings.check);
  if (!view.settings.check || action->verb != "refreshed") report.actions.push_back(std::move(*action));
}

}  // namespace lakelet
