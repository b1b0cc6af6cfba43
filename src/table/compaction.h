// Rewrites fragments as their live rows. That alters no row and no row id, so it can land beside other writers.
#pragma once

#include "base/row_id_set.h"
#include "columnar/workspace.h"
#include "table/table_version.h"

namespace lakelet {

enum class Rewrite : std::uint8_t {
  /// The rows keep their order, and a few may stay packed.
  as_they_are,
  /// The table's clustering applies, and the result is always Parquet.
  finished,
};

class Compaction {
 public:
  /// Writes the new fragments. `inputs` are some fragments of `table`, a committed version, in the table's order.
  Compaction(Workspace& workspace, const TableVersion& table, Fragments inputs, Rewrite manner);

  /// Takes note of changes that were committed since. False if one of them replaced the table's contents.
  bool follow(const Changes& changes);
  /// Puts the new fragments into the version that those changes led to. False if another writer has rewritten an input.
  bool apply(TableVersion& table) const;

 private:
  RunPtr repeat_later_edits(const TableVersion& table) const;

  Workspace& workspace_;
  Fragments inputs_;
  Fragments outputs_;
  /// Tombstones for the edits that are now part of the outputs.
  RunPtr tombstones_;
  RowIdSet buried_;
  RowIdSet edited_again_;
};

}  // namespace lakelet
