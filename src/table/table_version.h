// One version of a table, and the change that leads from one version to the next.
#pragma once

#include "index/run.h"
#include "lakelet/options.h"
#include "table/fragment.h"
#include "table/schema.h"

namespace lakelet {

/// Stands for the commit that is being prepared.
constexpr Version pending_version = UINT64_MAX;

struct TableVersion {
  std::string id;
  /// The commit that last changed it.
  Version version = pending_version;
  SchemaPtr schema;
  /// In the order of their row ids, which ascend within each and do not overlap.
  Fragments fragments{};
  /// Deletes and patches; see edits.h. MergeRule::latest.
  Index edits{};
  /// See key_index.h. MergeRule::sum.
  Index keys{};
  std::uint64_t row_count = 0;
  /// At least as many as the deletes and patches of rows that fragments still hold.
  std::uint64_t edited_rows = 0;
};

using TablePtr = std::shared_ptr<const TableVersion>;

/// The values of edited rows around a change, kept so that a refresh need not scan the table for them.
struct EditImages {
  FieldIds fields;
  /// Of the deleted and the patched rows.
  Fragments before;
  /// Of the patched rows.
  Fragments after;
};

/// What one statement did to a table. It refers to rows only by id, so it applies on top of any commit that edited
/// other rows, merged runs or compacted fragments.
struct Change {
  Fragments added;
  /// Either may be null.
  RunPtr edits;
  RunPtr keys;
  std::uint64_t deleted = 0;
  std::uint64_t patched = 0;
  std::optional<EditImages> images;

  std::uint64_t inserted() const;
  bool empty() const { return added.empty() && !edits; }
};

using ChangePtr = std::shared_ptr<const Change>;
/// Oldest first.
using Changes = std::vector<ChangePtr>;

void apply_change(const Change& change, TableVersion& table);

}  // namespace lakelet
