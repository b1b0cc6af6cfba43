// One refresh of a project: it makes the lake's sources, views and sinks match the project's, in one commit or not at
// all.
#pragma once

#include "lakelet/project.h"
#include "project/project.h"

namespace lakelet {

/// Drops what the project made and no longer defines, pulls its sources and refreshes its models, and then writes
/// their sinks. With nothing to do it commits nothing. If it fails, only `stage.current` changes; a sink that fails is
/// listed in the report.
Report refresh_project(Session& session, const Project& project, const RefreshOptions& options,
                       const ProjectRunOptions& run, RefreshStage& stage);

}  // namespace lakelet
