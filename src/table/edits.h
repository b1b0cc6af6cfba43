// Deletes and patches, as entries of sorted runs. The key is a field id and a row id, and the value is the field's new
// one; field 0 marks a delete. A scan therefore reads the edits of its own columns only.
#pragma once

#include <mutex>
#include <variant>

#include "base/row_id_set.h"
#include "index/index_cursor.h"
#include "table/fragment.h"

namespace lakelet {

constexpr FieldId deleted_field = 0;

/// Writes the key of an edit, in place of what `key` held.
void write_edit_key(FieldId field, RowId row_id, ByteBuffer& key);

/// The rows that a run deletes or patches, or has tombstones for.
RowIdSet edited_row_ids(Workspace& workspace, const RunPtr& edits);

/// The range of row ids in a fragment or a row group.
struct RowSpan {
  RowId first = 0;
  RowId last = 0;
  /// The ids themselves, if they do not ascend. Their range then says little: after clustering, it may span the table.
  const RowIdSet* scattered = nullptr;
};

/// A table's edits, as one scan asks about them. Thread-safe.
class EditIndex {
 public:
  /// If `only` is set, the edits of other rows may be left out. `are_live` promises that no row of it has been deleted.
  EditIndex(Workspace& owner, Index index, const RowIdSet* only = nullptr, bool are_live = false)
      : workspace(owner), runs(std::move(index)), only_(only) {
    if (are_live) has_any_.emplace(deleted_field, false);
  }

  /// False only if no row has an edit of that field.
  bool has_any(FieldId field);
  /// The rows that have an edit of that field. The first call reads all those edits.
  const RowIdSet& edited(FieldId field);
  /// False only if none of those rows has an edit of that field.
  bool may_touch(FieldId field, const RowSpan& rows);
  /// False only if no row of `only` in that span has any edit. Asking costs far less than a search of the runs.
  bool may_touch_wanted(const RowSpan& rows);

  Workspace& workspace;
  const Index runs;

 private:
  const RowIdSet* only_;
  std::mutex mutex_;
  /// Finds the fields that have edits. While it lives, the runs' objects stay open for the scan's other cursors.
  std::optional<IndexCursor> fields_;
  /// The rows of `only_` that may have an edit. It is worked out on first use.
  std::optional<RowIdSet> edited_wanted_;
  std::map<FieldId, bool> has_any_;
  std::map<FieldId, RowIdSet> edited_;
};

/// The live edits of one field within a range of rows, in row order.
class FieldEdits {
 public:
  FieldEdits(Workspace& workspace, const Index& edits) : cursor_(workspace, edits, MergeRule::latest) {}

  /// Starts on the edits of `field` in the rows from `first` to `last`, and says whether there are any.
  bool select(FieldId field, RowId first, RowId last);

  bool valid() const { return cursor_.valid(); }
  const Entry& entry() const { return cursor_.entry(); }
  void next() { cursor_.next(); }

  /// Calls `visit(row, value)` for each of `count` ascending ids that has an edit. Ids ascend from call to call too.
  template <class Visit>
  void match(const RowId* ids, idx_t count, Visit visit) {
    for (const RowId* at = ids; at != ids + count && valid();) {
      const RowId edited = row_id_of(entry().key);
      if (edited < *at) {
        write_edit_key(field_, *at, key_);
        cursor_.advance_to(key_.view());
      } else if (edited == *at) {
        visit(static_cast<idx_t>(at++ - ids), entry().value);
        next();
      } else {
        at = std::lower_bound(at, ids + count, edited);
      }
    }
  }

 private:
  IndexCursor cursor_;
  FieldId field_ = deleted_field;
  ByteBuffer key_;
};

/// Brings the rows of one span up to date as they are read.
class EditOverlay {
 public:
  EditOverlay(EditIndex& edits, const Fields& fields, const RowSpan& rows);

  bool deletes() const { return deletes_.has_value(); }
  /// Whether any row of the span has a new value there, so that stored values and their bounds cannot be trusted.
  bool patches(idx_t column) const { return patches_.contains(column); }

  /// Drops the deleted rows and patches the others. The chunk has the fields, then the row ids.
  void apply(DataChunk& rows);

 private:
  /// The edits of rows that come in no order, read beforehand.
  struct Gathered {
    RowIdProbe rows;
    ByteBuffer values{};
    std::vector<std::size_t> starts{0};

    template <class Visit>
    void match(const RowId* ids, idx_t count, Visit visit) {
      for (idx_t row = 0; row < count; ++row) {
        const std::optional<std::size_t> at = rows.find(ids[row]);
        if (at) visit(row, values.view().substr(starts[*at], starts[*at + 1] - starts[*at]));
      }
    }
  };
  using Edits = std::variant<FieldEdits, Gathered>;

  static std::optional<Edits> gather(EditIndex& edits, FieldId field, const RowIdSet& rows);

  std::optional<Edits> deletes_;
  std::map<idx_t, Edits> patches_;
};

}  // namespace lakelet
