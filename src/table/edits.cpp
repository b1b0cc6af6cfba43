#include "table/edits.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

void drop_deleted(FieldEdits& deletes, DataChunk& rows) {
  duckdb::SelectionVector kept;
  idx_t kept_count = 0;
  idx_t next_row = 0;
  const auto keep_until = [&](idx_t end) {
    while (next_row < end) kept.set_index(kept_count++, next_row++);
  };
  deletes.match(row_ids_of(rows), rows.size(), [&](idx_t row, ByteView /*value*/) {
    if (!kept.IsSet()) kept.Initialize(rows.size());
    keep_until(row);
    ++next_row;
  });
  if (!kept.IsSet()) return;
  keep_until(rows.size());
  rows.Slice(kept, kept_count);
}

void patch(FieldEdits& patches, const RowId* ids, idx_t count, Vector& column) {
  // New values go after the stored ones in one vector, and a selection picks among them.
  duckdb::SelectionVector picked;
  ByteBuffer values;
  idx_t patched = 0;
  patches.match(ids, count, [&](idx_t row, ByteView value) {
    if (patched == 0) picked = duckdb::SelectionVector(0, count);
    picked.set_index(row, count + patched++);
    values.append(value);
  });
  if (patched == 0) return;
  Vector both(column.GetType(), count + patched);
  duckdb::VectorOperations::Copy(column, both, count, 0, 0);
  const char* at = values.data();
  decode_values(at, both, count, patched);
  column.Slice(both, picked, count);
}

}  // namespace

void write_edit_key(FieldId field, RowId row_id, ByteBuffer& key) {
  key.clear();
  encode_signed(field, key);
  key.append_big_endian(row_id);
}

RowIdSet edited_row_ids(Workspace& workspace, const RunPtr& edits) {
  RowIdSet ids;
  IndexCursor cursor(workspace, {edits}, MergeRule::latest);
  for (cursor.scan_all(); cursor.valid(); cursor.next()) ids.add(row_id_of(cursor.entry().key));
  return ids;
}

bool FieldEdits::select(FieldId field, RowId first, RowId last) {
  field_ = field;
  ByteBuffer last_key;
  write_edit_key(field, first, key_);
  write_edit_key(field, last, last_key);
  cursor_.scan(key_.view(), last_key.view());
  return valid();
}

EditOverlay::EditOverlay(Workspace& workspace, const Index& edits, const Fields& fields, RowId first, RowId last) {
  if (edits.empty()) return;
  if (!deletes_.emplace(workspace, edits).select(deleted_field, first, last)) deletes_.reset();
  // Most columns have no patch, so one cursor asks about each until it finds some.
  std::optional<FieldEdits> probe;
  for (idx_t column = 0; column < fields.size(); ++column) {
    if (!probe) probe.emplace(workspace, edits);
    if (!probe->select(fields[column].id, first, last)) continue;
    patches_.emplace(column, std::move(*probe));
    probe.reset();
  }
}

void EditOverlay::apply(DataChunk& rows) {
  if (deletes_) drop_deleted(*deletes_, rows);
  for (auto& [column, patches] : patches_) patch(patches, row_ids_of(rows), rows.size(), rows.data[column]);
}

}  // namespace lakelet
