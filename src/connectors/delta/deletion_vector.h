// Reads the positions of a file's deleted rows.
#pragma once

#include "base/row_id_set.h"
#include "connectors/delta/folder.h"
#include "connectors/delta/log/actions.h"

namespace lakelet::delta {

/// The key of the object that holds the file's deletion vector. None if it has none, or if the log holds it inline.
std::optional<std::string> deletion_vector_key(const DeltaFolder& folder, const FileAction& file);

RowIdSet read_deleted_rows(const DeltaFolder& folder, const FileAction& file);

}  // namespace lakelet::delta
