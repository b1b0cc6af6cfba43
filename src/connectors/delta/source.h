// A Delta table as a source.
#pragma once

#include "connectors/delta/folder.h"
#include "lakelet/source.h"

namespace lakelet::delta {

std::shared_ptr<VersionedSource> make_source(FolderPtr folder);

/// The settings that a lake remembers for a source or a sink of this table.
inline ConnectorSettings settings_of(const DeltaFolder& folder) { return {"delta", {{"path", folder.address()}}}; }

}  // namespace lakelet::delta
