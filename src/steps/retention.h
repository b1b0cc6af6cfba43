// Keeps the tables that steps write from growing without end.
#pragma once

#include "lakelet/step.h"
#include "query/session.h"

namespace lakelet {

/// Throws DeltaError for a negative time, or for no runs.
void check_retention(const std::string& name, const Retention& retention);

/// Deletes the rows of an append table that are past their retention, as a change of its own.
void drop_old_rows(Session& session, const std::string& name, Timestamp f, const Retention& retention);

/// Whether the retention of a merge table has trimmed the first of these changes.
bool is_trimmed(const Changes& changes);

/// Returns the given number of bytes, or else that of LAKELET_COMPACT_THRESHOLD, or else the default.
std::uint64_t compact_threshold(const std::optional<std::uint64_t>& given);
/// The bytes that compaction would fold into the table's files, or bring into their order.
std::uint64_t uncompacted_bytes(const TableVersion& table, const Tuning& tuning);

}  // namespace lakelet
