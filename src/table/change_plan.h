// Says where two versions of a table differ, fragment by fragment. It reads no data file.
#pragma once

#include "lakelet/edits.h"
#include "table/net_change.h"

namespace lakelet {

/// The path that users see for a fragment. For one inside a commit's record, it is the record's, "#" and an offset.
std::string fragment_path(const ObjectStore& store, const Fragment& fragment);

ChangePlan plan_changes(Workspace& workspace, const TableHistory& history, const FieldIds& fields);

}  // namespace lakelet
