// One refresh of a project: it makes the lake's sources, views and sinks match the project's, in one commit or not at
// all.
#pragma once

#include "lakelet/project.h"
#include "project/project.h"

namespace lakelet {

/// Drops what the project made and no longer defines, pulls its sources, refreshes its models and runs their checks.
/// For the goal `commit` it then commits, unless there is nothing to do, and writes the sinks; a sink that fails is
/// listed in the report. Any other failure is recorded in `stage`, and is thrown if it keeps everything from being
/// committed.
Report refresh_project(Session& session, const Project& project, const RefreshOptions& options,
                       const ProjectRunOptions& run, RefreshGoal goal, RefreshStage& stage);

}  // namespace lakelet
