// Finishes a commit whose outcome its writer could not learn.
#pragma once

#include "catalog/publication.h"
#include "catalog/receipt.h"

namespace lakelet {

/// Encodes the writes against their base for a receipt, with their row ids still provisional.
Json describe_transaction(const Publication& publication, Payload& payload);

/// Makes the receipt's commit happen exactly once, and returns its version. Throws ConflictError if it has not happened
/// and no longer can, and AmbiguousCommitError if the receipt is older than the log's floor.
Version recover_write(Workspace& workspace, Log& log, const Environment& environment, const Receipt& receipt);

}  // namespace lakelet
