// One version of a table, and the change that leads from one version to the next.
#pragma once

#include "index/run.h"
#include "lakelet/options.h"
#include "table/fragment.h"

namespace lakelet {

class Lease;

/// Stands for the commit that is being prepared.
constexpr Version pending_version = UINT64_MAX;

/// Which of a step's writes a table takes.
enum class TableKind : std::uint8_t { plain, append, merge };

/// What the run of a step leaves on a table that it changes.
struct RunMark {
  TableKind kind = TableKind::plain;
  /// The latest freshness time of all the runs that have changed the table.
  Timestamp f{};
  /// A merge table's retention: steps can no longer read the changes of runs before that time, or beyond so many runs.
  std::optional<Timestamp> retained_from{};
  std::optional<std::uint64_t> retained_runs{};
  /// Whether the run said that steps downstream need not run.
  bool skipped = false;
};

struct TableVersion {
  std::string id;
  /// The commit that last touched it.
  Version version = pending_version;
  /// The last commit that did more than rename or compact it.
  Version changed = pending_version;
  SchemaPtr schema;
  /// The files of its rows. Each row id is in at most one.
  Fragments fragments{};
  /// The deletes and patches of edits.h, merged by MergeRule::latest.
  Index edits{};
  /// The key index of key_index.h, merged by MergeRule::sum.
  Index keys{};
  /// The runs of constraints/declared_indexes.h, by the indexed fields. An index has no item until a change has built
  /// it.
  std::map<FieldIds, Index> indexes{};
  std::uint64_t row_count = 0;
  /// An upper bound on the deletes and patches of rows that fragments still hold.
  std::uint64_t edited_rows = 0;
  /// The mark of the last run of a step that changed it.
  std::optional<RunMark> mark{};
};

using TablePtr = std::shared_ptr<const TableVersion>;

/// The values of edited rows around a change, kept so that a refresh need not scan the table for them.
struct EditImages {
  FieldIds fields;
  /// The old values of the deleted and the patched rows. They are not in the edit run, which every scan reads.
  Fragments before;
  /// The new values of the patched rows.
  Fragments after;
};

/// The keys that a merge looked for and did not find. Another writer that brings one in conflicts with it.
struct KeyClaim {
  /// The fields that the keys are made of. Empty if the keys are not known, and then any new row conflicts.
  FieldIds fields{};
  RunPtr keys{};
};

/// The blobs that rows refer to, by object key. Each has its lease if this process wrote it.
using BlobUses = std::map<std::string, std::shared_ptr<Lease>>;

/// What one statement did to a table. Its parts apply in the order in which they are listed. Edits refer to rows only
/// by id, so they apply on top of any commit that edited other rows, merged runs or compacted fragments.
struct Change {
  /// If set, it takes the place of all that the table held, as in an overwrite or a restore.
  TablePtr replacement{};
  SchemaPtr schema{};
  /// The files, by fragment, of the fields that `schema` adds.
  std::map<FragmentId, AddedColumns> added_columns{};
  /// Fragments whose rows `edits` all deletes. One that compaction has since replaced is passed over.
  std::vector<FragmentId> dropped{};
  Fragments added{};
  /// The new runs for the table's edits and for its key index. Either may be null.
  RunPtr edits{};
  RunPtr keys{};
  /// The new runs for the declared indexes. One is null if the change builds an index that has no entries.
  std::map<FieldIds, RunPtr> indexes{};
  std::uint64_t deleted = 0;
  std::uint64_t patched = 0;
  FieldIds patched_fields{};
  std::optional<EditImages> images{};
  /// Set if a step made it.
  std::optional<RunMark> mark{};
  /// Whether it only deletes rows that are past their retention.
  bool is_retention = false;

  /// `claim` and `blobs` matter only until the change is committed.
  std::optional<KeyClaim> claim{};
  BlobUses blobs{};

  /// How many new row ids it takes.
  std::uint64_t inserted() const;
  /// Whether it may give the table other columns.
  bool may_alter() const { return schema || replacement; }
  bool empty() const { return added.empty() && !edits && !may_alter(); }
};

using ChangePtr = std::shared_ptr<const Change>;
/// Consecutive changes of one table, oldest first.
using Changes = std::vector<ChangePtr>;

void apply_change(const Change& change, TableVersion& table);

/// The run that the change adds to the declared index on `key`, or none.
Index runs_for_index(const Change& change, const FieldIds& key);

/// The change with its new rows' ids higher by `offset`, so that changes which were written side by side can follow
/// each other. It must only add and delete rows, and delete none that has a provisional id.
Change renumbered(Change change, std::uint64_t offset);

/// A change that brings back what `earlier` held. No field id that `table` has used becomes free again.
Change replacement_by(const TableVersion& earlier, const TableVersion& table);

}  // namespace lakelet
