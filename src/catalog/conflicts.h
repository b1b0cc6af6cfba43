// The one check of whether a transaction can follow commits that it did not see.
#pragma once

#include "catalog/log.h"
#include "catalog/writes.h"
#include "columnar/workspace.h"

namespace lakelet {

/// Moves `writes` from `base` onto `head`. Throws ConflictError if a commit between them edited one of its rows,
/// inserted one of its keys, changed what it observed, redefined or refreshed something that it writes, or would leave
/// a view without its input or in a cycle.
void rebase(Workspace& workspace, Log& log, Writes& writes, const Snapshot& base, const Snapshot& head);

/// The part of that for one table: `changes` follow `seen`, and the result follows `latest`.
Changes rebase_changes(Workspace& workspace, Log& log, const Changes& changes, const TableVersion& seen,
                       const Relation& latest);

/// The part of that for what the caller has seen.
void check_observed(const std::set<std::string, NameOrder>& observed, const Snapshot& base, const Snapshot& head);

/// The views and sources among `writes` that can follow `head` as they are, as the writes of a transaction on `head`.
/// None if no relation has a conflict, so that something else must have failed.
std::optional<Writes> unaffected_refreshes(const Writes& writes, const Snapshot& base, const Snapshot& head);

[[noreturn]] void throw_conflict(const std::string& what);

}  // namespace lakelet
