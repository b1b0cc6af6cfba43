// Steps, sinks, streams and objects as JSON. docs/format.md describes the fields.
#pragma once

#include "catalog/snapshot.h"

namespace lakelet {

/// What a step's record learns only when it is committed. The default leaves it open, as a receipt needs.
struct CommitFacts {
  CommitId stamp{0, pending_version};
  std::pair<RowId, RowId> row_ids{};
};

/// Adds the fields `steps`, `sinks`, `streams` and `sql_objects` to `json`, unless they would be empty.
void encode_records(const PipelineRecords& records, const CommitFacts& commit, Json& json);
PipelineRecords decode_records(const Json& json);

}  // namespace lakelet
