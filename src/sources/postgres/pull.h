// Brings all the sources of one PostgreSQL connection to the same transaction boundary.
//
// Each goes on from the slot if it can. If any cannot, the server takes a snapshot at an exact place in its log: those
// are compared with the snapshot, and the others follow the log up to that place.
#pragma once

#include "lakelet/report.h"
#include "sources/postgres/connection_sources.h"

namespace lakelet {

struct PostgresPullOptions {
  /// Whether to read everything again, and take whatever columns the tables have.
  bool full = false;
  /// Whether the transaction will be dropped. Such a pull changes nothing on the server, and neither does a branch's.
  bool is_trial = false;
};

/// `sources` are all those of one connection. The slot moves once the session has committed.
std::vector<SourceReport> pull_postgres(Session& session, const DeclaredSources& sources,
                                        const PostgresPullOptions& options = {});

}  // namespace lakelet
