// Spells a sink's commit, and offers it to the log.
#pragma once

#include "connectors/delta/new_files.h"
#include "connectors/delta/stamp.h"

namespace lakelet::delta {

/// Gives the JSON lines of a commit. `next` has the metadata, and the protocol if that changes. No two calls give the
/// same bytes, so a writer can recognize its own commit.
Bytes commit_text(const Environment& environment, const DeltaState& next, const WriteStamp& stamp, bool replaces,
                  const FileList& removed, const NewFiles& files);

/// Offers `text` as that version, and returns whether it won. Keeps `files` unless another commit has that version.
bool put_commit(ObjectStore& store, OutsideVersion version, const Bytes& text, NewFiles& files);

}  // namespace lakelet::delta
