// Compares two snapshots by name, and their rows as bags, by value.
//
// Cost: a sort, which spills, of the rows that the two sides do not store in the same files with the same edits.
#pragma once

#include "lakelet/revision.h"
#include "query/session.h"

namespace lakelet {

/// Lists what differs between the session's snapshot and `there`: relations by name, and then the other objects.
std::vector<Difference> list_differences(Session& session, const Snapshot& there);

/// Compares one table, source, view or plain view. Throws NotFoundError if neither side has the name.
DifferingRows find_differing_rows(Session& session, const SnapshotPtr& there, const std::string& name);

/// Whether two tables with the same columns have the same rows, to the last bit.
bool have_same_rows(Session& session, const TablePtr& here, const TablePtr& there);

}  // namespace lakelet
