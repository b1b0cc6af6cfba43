// Steps, sinks and streams as JSON. docs/format.md describes the fields.
#pragma once

#include "catalog/snapshot.h"

namespace lakelet {

/// What only the commit can tell a step. By default it is left open, as in a receipt.
struct CommitFacts {
  Stamp stamp{0, pending_version};
  std::pair<RowId, RowId> row_ids{};
};

/// Adds the fields `steps`, `sinks` and `streams` to `json`, unless they would be empty.
void encode_records(const PipelineRecords& records, const CommitFacts& commit, Json& json);
PipelineRecords decode_records(const Json& json);

}  // namespace lakelet
