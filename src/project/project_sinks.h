// Makes the lake's sinks match a project's, but only on main, so that a trial on a branch never writes them.
#pragma once

#include "project/project.h"

namespace lakelet {

void record_project_sinks(Session& session, const Project& project);

/// Says which sinks a run would write. `changing` are the views that it would change.
std::vector<Action> forecast_sinks(Session& session, const Project& project, const NameSet& changing);

}  // namespace lakelet
