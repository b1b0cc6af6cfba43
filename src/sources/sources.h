// Pulls a source that the lake remembers, through the connector of its kind.
#pragma once

#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

/// Brings the source's table up to date in the session's transaction. With `full`, it reads everything again.
/// UnsupportedError for a kind that this release does not know.
SourceReport pull_source(Session& session, const std::string& name, bool full);

}  // namespace lakelet
