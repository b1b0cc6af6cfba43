// Turns the statistics and partition values of a Delta table's files into facts about their rows.
#pragma once

#include "connectors/delta/folder.h"
#include "connectors/delta/schema.h"
#include "lakelet/source.h"

namespace lakelet::delta {

/// Gives what holds for all rows of `files`. Bounds are widened wherever a writer may have rounded or cut them, and a
/// statistic that any file lacks gives no fact.
std::vector<Fact> facts_of(DeltaFolder& folder, const DeltaSchema& schema, const FileList& files);

}  // namespace lakelet::delta
