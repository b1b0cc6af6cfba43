// The two things that can be done with a source of any kind: pulling it, and asking whether a pull would find anything.
#pragma once

#include "lakelet/overview.h"
#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

/// Brings the source's table up to date in the session's transaction. With `full`, it reads everything again.
/// Throws UnsupportedError for a kind of source that this release does not know.
SourceReport pull_source(Session& session, const std::string& name, bool full);

/// Reads no rows and writes nothing. A stale source has a reason such as "2 new files", and one that cannot be reached
/// is listed as unchecked.
Staleness source_staleness(Session& session, const Relation& source);

}  // namespace lakelet
