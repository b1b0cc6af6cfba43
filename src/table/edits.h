// Deletes and patches, as entries of sorted runs. The key is a field id and a row id, and the value is the field's new
// one; field 0 marks a delete. A scan therefore reads the edits of its own columns only.
#pragma once

#include "base/row_id_set.h"
#include "index/index_cursor.h"
#include "table/fragment.h"

namespace lakelet {

constexpr FieldId deleted_field = 0;

/// Replaces what `key` held.
void write_edit_key(FieldId field, RowId row_id, ByteBuffer& key);

/// The rows that a run deletes or patches.
RowIdSet edited_row_ids(Workspace& workspace, const RunPtr& edits);

/// The live edits of one field within a range of rows, in row order.
class FieldEdits {
 public:
  FieldEdits(Workspace& workspace, const Index& edits) : cursor_(workspace, edits, MergeRule::latest) {}

  /// Whether there are any.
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

/// Brings the rows of one range up to date as they are read.
class EditOverlay {
 public:
  EditOverlay(Workspace& workspace, const Index& edits, const Fields& fields, RowId first, RowId last);

  bool deletes() const { return deletes_.has_value(); }
  /// Whether any row of the range has a new value there, so that stored values and their bounds cannot be trusted.
  bool patches(idx_t column) const { return patches_.contains(column); }

  /// Drops the deleted rows and patches the others. The chunk has the fields, then ascending row ids.
  void apply(DataChunk& rows);

 private:
  std::optional<FieldEdits> deletes_;
  std::map<idx_t, FieldEdits> patches_;
};

}  // namespace lakelet
