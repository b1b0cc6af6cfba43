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

/// Rebases the changes of one table. They were made to `seen`, and the result applies to `latest`.
Changes rebase_changes(Workspace& workspace, Log& log, const Changes& changes, const TableVersion& seen,
                       const Relation& latest);

/// Throws ConflictError if a table whose rows the caller has seen differs between `base` and `head`.
void check_observed(const NameSet& observed, const Snapshot& base, const Snapshot& head);

/// Keeps those views and sources among `writes` that have no conflict with `head`, as a transaction on `head`. Returns
/// nothing if no relation has a conflict, so that something else must have failed.
std::optional<Writes> unaffected_refreshes(const Writes& writes, const Snapshot& base, const Snapshot& head);

[[noreturn]] void throw_conflict(const std::string& what);

}  // namespace lakelet
