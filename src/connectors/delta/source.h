// A Delta table as a source.
#pragma once

#include "connectors/delta/folder.h"
#include "lakelet/source.h"

namespace lakelet::delta {

std::shared_ptr<VersionedSource> make_source(FolderPtr folder);

/// Those of a source and of a sink alike.
inline ConnectorSettings settings_of(const DeltaFolder& folder) { return {"delta", {{"path", folder.address()}}}; }

}  // namespace lakelet::delta
