// A Delta table as a sink.
#pragma once

#include "connectors/delta/folder.h"
#include "lakelet/sink.h"

namespace lakelet::delta {

std::shared_ptr<Sink> make_sink(FolderPtr folder, const StoredSinkOptions& options);

}  // namespace lakelet::delta
