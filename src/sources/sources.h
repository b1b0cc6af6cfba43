// The two things that can be done with a source of any kind: pulling it, and asking whether a pull would find anything.
#pragma once

#include "lakelet/overview.h"
#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

/// Settings that the lake need not have yet, by the name of their source. They take the place of the lake's own.
using DeclaredSources = std::map<std::string, Source, NameOrder>;

/// Brings the source's table up to date in the session's transaction. With `full`, it reads everything again.
/// It is not for PostgreSQL sources, which `pull_postgres` pulls together.
/// Throws UnsupportedError for a kind of source that this release does not know.
SourceReport pull_source(Session& session, const std::string& name, bool full);

struct SourceStatus {
  Staleness staleness{};
  std::optional<std::uint64_t> held_log_bytes{};
};

/// Looks at all the snapshot's sources, but reads no rows and writes nothing. A stale source has a reason such as "2
/// new files", and one that cannot be reached is listed as unchecked.
std::map<std::string, SourceStatus, NameOrder> source_statuses(const DatabasePtr& database,
                                                               const SnapshotPtr& snapshot);

}  // namespace lakelet
