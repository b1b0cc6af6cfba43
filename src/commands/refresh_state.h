// What the two halves of one refresh share: the walk through views and sources, and the running of checks.
#pragma once

#include "commands/holdback.h"
#include "commands/refresh.h"

namespace lakelet {

struct RefreshState {
  RefreshState(Session& of_session, const RefreshRequest& for_request);

  /// Whether the transaction has written that relation.
  bool is_written(const std::string& name) const;
  /// Whether nothing will be committed, and so computing a view would be wasted.
  bool only_forecasts() const;
  /// Runs `work`, and returns whether it succeeded. `title` names it in the report of a failure.
  bool attempt(const std::string& name, const std::string& title, const std::function<void()>& work);
  /// Plans the view, and reports what refreshing it would do.
  void forecast(const ViewSpecification& view);

  Session& session;
  const RefreshRequest& request;
  Timestamp now;
  Report report;
  /// The stage of a refresh that is not part of a project's run.
  RefreshStage own_stage;
  RefreshStage& stage;
  Holdback holdback;
};

}  // namespace lakelet
