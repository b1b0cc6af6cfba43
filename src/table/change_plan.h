// Says where two versions of a table differ, fragment by fragment. It reads no data file.
#pragma once

#include "lakelet/edits.h"
#include "table/net_change.h"

namespace lakelet {

/// Where a user finds it. One that is a part of a commit's record has "#" and its offset after that record's path.
std::string fragment_path(const ObjectStore& store, const Fragment& fragment);

ChangePlan plan_changes(Workspace& workspace, const TableHistory& history, const FieldIds& fields);

}  // namespace lakelet
