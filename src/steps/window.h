// Which version of a table a run sees, and which of its changes the step has yet to read.
#pragma once

#include "query/session.h"

namespace lakelet {

/// The newest version of a committed table that is stamped at or before `f`. Null if it was first published later.
/// Throws NotFoundError if that version has expired.
TablePtr version_as_of(Log& log, const Relation& relation, Timestamp f);

/// Whether the table has changed after that position in a way that is worth running a step for.
bool has_news(Log& log, const TablePtr& table, const TablePosition& since);

/// The rows of a delta that is not full.
struct DeltaRows {
  BufferedRows zset;
  BufferedRows upserts;
  BufferedRows deletes;
  std::uint64_t keys_count = 0;
};

/// Returns a committed table's net change after that position, or nothing if the step must be given the whole table.
std::optional<DeltaRows> read_window(Session& session, const TablePtr& table, const TablePosition& since);

/// The columns of a delta's `zset`: the visible ones and `_weight`.
Fields zset_fields(const Schema& schema);
/// The columns of a delta's `deletes`: those of the key, or the visible ones if there is no key.
Fields deleted_fields(const Schema& schema);

}  // namespace lakelet
