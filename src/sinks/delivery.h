// Adds sinks to a lake, and writes them after a refresh has committed. The sinks themselves are in connectors/.
#pragma once

#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

/// Records the sink in the session's transaction, unless the lake already has it with these settings.
void record_sink(Session& session, const std::string& view, const Sink& sink, bool from_project);

/// Writes the sinks of the views as they are in `snapshot`, and adds them to the report. It goes on after one
/// that fails, lists that among the failures, and gives the first error.
std::exception_ptr write_sinks(const DatabasePtr& database, const SnapshotPtr& snapshot, const NameSet& views,
                               Report& report);

}  // namespace lakelet
