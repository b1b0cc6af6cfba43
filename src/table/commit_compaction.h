// The share of compaction that a commit does for each table that it changes.
#pragma once

#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

/// Merges small fragments that have piled up, or else rewrites one with a quarter of its rows edited, and takes the
/// merging of the table's runs a step further. `table` is a committed version, and `coming` what the commit is about
/// to add to it.
TableVersion compact_on_commit(Workspace& workspace, TableVersion table, const Changes& coming);

/// Whether that share is worth another thread.
bool has_long_compaction(const Tuning& tuning, const TableVersion& table);
/// False if the share is the same whether or not those changes are coming.
bool bears_on_compaction(const Tuning& tuning, const Changes& coming);

/// Whether a fragment is so large that commits leave it alone until it is edited.
bool is_large(const Fragment& fragment, const Tuning& tuning);

}  // namespace lakelet
