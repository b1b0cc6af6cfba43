// Makes a lake match a project.
#pragma once

#include "lakelet/report.h"
#include "project/project.h"
#include "query/database.h"

namespace lakelet {

/// Drops what the project made and no longer defines, pulls its sources and refreshes its models, in one commit or
/// not at all. With nothing to do it commits nothing.
Report run_project(const DatabasePtr& database, const Project& project, const RefreshOptions& options);

}  // namespace lakelet
