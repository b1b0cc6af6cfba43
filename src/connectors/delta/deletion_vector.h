// Reads the positions of a file's deleted rows.
#pragma once

#include "base/row_id_set.h"
#include "connectors/delta/folder.h"
#include "connectors/delta/log/actions.h"

namespace lakelet::delta {

/// The object that holds them; none if the file has no deletion vector, or the log holds it.
std::optional<std::string> deletion_vector_key(const DeltaFolder& folder, const FileAction& file);

RowIdSet read_deleted_rows(const DeltaFolder& folder, const FileAction& file);

}  // namespace lakelet::delta
