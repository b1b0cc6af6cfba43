#include "table/edits.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "base/concurrency/cancellable_lock.h"
#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

template <class Edits>
void drop_deleted(Edits& deletes, DataChunk& rows) {
  SelectionVector kept;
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

template <class Edits>
void patch(Edits& patches, const RowId* ids, idx_t count, Vector& column) {
  // New values go after the stored ones in one vector, and a selection picks among them.
  SelectionVector picked;
  ByteBuffer values;
  idx_t patched = 0;
  patches.match(ids, count, [&](idx_t row, ByteView value) {
    if (patched == 0) picked = SelectionVector(0, count);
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

/// The rows of `wanted` that may have an edit in `runs`. A run never changes, so the set of its rows is kept for later
/// scans. It is first made only if reading the whole run costs about as much as looking for each wanted row.
RowIdSet maybe_edited_among(Workspace& workspace, const Index& runs, const RowIdSet& wanted) {
  struct EditedRows {
    RowIdSet ids;
  };
  constexpr std::uint64_t most_entries = 1 << 20;
  const std::uint64_t affordable = std::min(wanted.size() * workspace.tuning.lookup_rows, most_entries);
  RowIdSet edited;
  for (const RunPtr& run : runs) {
    if (!run || run->segments.empty()) continue;
    const Checksum identity = run->identity();
    std::shared_ptr<const EditedRows> rows = workspace.cache.find<EditedRows>(identity, run->entries());
    if (!rows) {
      if (run->entries() > affordable) return wanted;
      rows = std::make_shared<const EditedRows>(EditedRows{edited_row_ids(workspace, run)});
      workspace.cache.insert(identity, run->entries(), rows, sizeof(RowId) * rows->ids.size());
    }
    edited.add_all(wanted & rows->ids);
  }
  return edited;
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
  cursor.show_tombstones();
  std::vector<RowId> batch;
  for (cursor.scan_all(); cursor.valid(); cursor.next()) {
    batch.push_back(row_id_of(cursor.entry().key));
    if (batch.size() == chunk_rows) ids.add_all(std::exchange(batch, {}));
  }
  ids.add_all(batch);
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

bool EditIndex::has_any(FieldId field) {
  const CancellableLock lock(mutex_);
  if (const auto known = has_any_.find(field); known != has_any_.end()) return known->second;
  // Tombstones count, since there may be very many before the first edit.
  if (!fields_) fields_.emplace(workspace, runs, MergeRule::latest).show_tombstones();
  ByteBuffer prefix;
  encode_signed(field, prefix);
  try {
    fields_->scan_prefix(prefix.view());
  } catch (...) {
    // A cursor that failed is in no state for the scan's other threads to use.
    fields_.reset();
    throw;
  }
  return has_any_[field] = fields_->valid();
}

const RowIdSet& EditIndex::edited(FieldId field) {
  const CancellableLock lock(mutex_);
  if (const auto known = edited_.find(field); known != edited_.end()) return known->second;
  RowIdSet ids;
  FieldEdits edits(workspace, runs);
  for (edits.select(field, 0, UINT64_MAX); edits.valid(); edits.next()) ids.add(row_id_of(edits.entry().key));
  return edited_.emplace(field, std::move(ids)).first->second;
}

bool EditIndex::may_touch(FieldId field, const RowSpan& rows) {
  if (!has_any(field)) return false;
  if (rows.scattered != nullptr) return edited(field).intersects(*rows.scattered);
  return FieldEdits(workspace, runs).select(field, rows.first, rows.last);
}

bool EditIndex::may_touch_wanted(const RowSpan& rows) {
  if (only_ == nullptr) return true;
  const CancellableLock lock(mutex_);
  if (!edited_wanted_) edited_wanted_.emplace(maybe_edited_among(workspace, runs, *only_));
  return edited_wanted_->intersects(rows.first, rows.last);
}

std::optional<EditOverlay::Edits> EditOverlay::gather(EditIndex& edits, FieldId field, const RowIdSet& rows) {
  const RowIdSet edited = edits.edited(field) & rows;
  if (edited.empty()) return std::nullopt;
  Gathered gathered{RowIdProbe(edited)};
  const std::vector<RowId>& ids = gathered.rows.ids();
  if (field == deleted_field) {
    gathered.starts.resize(ids.size() + 1);
    return gathered;
  }
  FieldEdits values(edits.workspace, edits.runs);
  values.select(field, ids.front(), ids.back());
  values.match(ids.data(), ids.size(), [&](idx_t /*row*/, ByteView value) {
    gathered.values.append(value);
    gathered.starts.push_back(gathered.values.size());
  });
  return gathered;
}

EditOverlay::EditOverlay(EditIndex& edits, const Fields& fields, const RowSpan& rows) {
  if (edits.runs.empty()) return;
  // Most spans have no patch, so one cursor asks about each column until it finds some.
  std::optional<FieldEdits> probe;
  const auto find = [&](FieldId field) -> std::optional<Edits> {
    if (!edits.has_any(field) || !edits.may_touch_wanted(rows)) return std::nullopt;
    if (rows.scattered != nullptr) return gather(edits, field, *rows.scattered);
    if (!probe) probe.emplace(edits.workspace, edits.runs);
    if (!probe->select(field, rows.first, rows.last)) return std::nullopt;
    return *std::exchange(probe, std::nullopt);
  };
  deletes_ = find(deleted_field);
  for (idx_t column = 0; column < fields.size(); ++column) {
    if (std::optional<Edits> found = find(fields[column].id)) patches_.emplace(column, std::move(*found));
  }
}

void EditOverlay::apply(DataChunk& rows) {
  if (deletes_) std::visit([&](auto& edits) { drop_deleted(edits, rows); }, *deletes_);
  for (auto& [column, patches] : patches_) {
    std::visit([&](auto& edits) { patch(edits, row_ids_of(rows), rows.size(), rows.data[column]); }, patches);
  }
}

}  // namespace lakelet
