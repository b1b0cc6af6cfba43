// Brings the table of a source that has versions up to date. The version commits with the rows.
#pragma once

#include "sources/checks.h"

namespace lakelet {

/// Creates the table if need be, and records `settings`. With `full`, it reads everything again, and takes whatever
/// columns the source has. The name is canonical, and not that of a table or a view.
SourceReport pull_versioned(Session& session, const std::string& name, VersionedSource& source, Source settings,
                            bool full);

}  // namespace lakelet
