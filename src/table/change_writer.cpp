#include "table/change_writer.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <numeric>

#include "base/add_once.h"
#include "base/errors.h"
#include "columnar/row_encoder.h"
#include "table/blobs.h"
#include "table/constraints/enforcement.h"
#include "table/key_lookup.h"

namespace lakelet {

ChangeWriter::ChangeWriter(Workspace& workspace, WriteTarget target)
    : workspace_(workspace),
      target_(std::move(target)),
      schema_(*target_.table->schema),
      next_row_id_(target_.next_row_id),
      added_(workspace, schema_.fields, {.partition_by = schema_.layout.partition_by}),
      keys_(workspace, target_.table->schema),
      edits_(workspace, MergeRule::latest) {
  if (!schema_.layout.partition_by.empty()) unnumbered_.emplace(workspace, schema_.fields, schema_.layout.partition_by);
}

void ChangeWriter::check_values(const Fields& fields, DataChunk& rows) {
  note_blob_uses(workspace_, fields, rows, blobs_);
  for (idx_t i = 0; i < fields.size(); ++i) {
    if (fields[i].nullable || !duckdb::VectorOperations::HasNull(rows.data[i], rows.size())) continue;
    const bool in_key = contains(schema_.pk, fields[i].id);
    throw ConstraintError(fmt::format("a row of {} has NULL in column {}, which is {}", target_.name, fields[i].name,
                                      in_key ? "part of the primary key" : "NOT NULL"),
                          "give every row a value there");
  }
}

void ChangeWriter::insert(DataChunk& rows) {
  // SQL does not know of the hidden fields, which come last.
  if (rows.ColumnCount() < schema_.fields.size()) {
    BorrowedChunk longer(rows, rows.ColumnCount());
    longer.data.emplace_back(duckdb::Value(schema_.fields[rows.ColumnCount()].type));
    insert(longer);
    return;
  }
  check_values(schema_.fields, rows);
  inserted_ += rows.size();
  if (unnumbered_) {
    unnumbered_->add(rows);
  } else {
    assign_row_ids(rows);
  }
}

void ChangeWriter::assign_row_ids(DataChunk& rows) {
  BorrowedChunk numbered(rows, schema_.fields.size());
  auto* ids = FlatVector::GetData<RowId>(numbered.data.emplace_back(LogicalType::UBIGINT, rows.size()));
  std::iota(ids, ids + rows.size(), next_row_id_);
  next_row_id_ += rows.size();
  keys_.add(numbered, schema_.fields, 1);
  added_.append(numbered);
}

void ChangeWriter::adopt(Fragment fragment) {
  fragment.first_row_id = std::exchange(next_row_id_, next_row_id_ + fragment.rows);
  fragment.last_row_id = next_row_id_ - 1;
  const FieldIds& partition_by = schema_.layout.partition_by;
  TableScan scan(workspace_, {std::make_shared<const Fragment>(fragment)}, {}, {.fields = schema_.fields});
  scan.for_each([&](DataChunk& rows) {
    check_values(schema_.fields, rows);
    keys_.add(rows, schema_.fields, 1);
    add_statistics(schema_.fields, rows, fragment);
    for (idx_t row = 0; row < rows.size() && !partition_by.empty(); ++row) {
      Partition partition = partition_of(rows, row, schema_.fields, partition_by);
      if (!fragment.partition.empty() && partition != fragment.partition) {
        throw InvalidInputError(fmt::format("its rows belong to several partitions of {}", target_.name),
                                "append its rows instead, which splits them");
      }
      fragment.partition = std::move(partition);
    }
  });
  adopted_.push_back(std::make_shared<const Fragment>(std::move(fragment)));
}

bool ChangeWriter::mark_deleted(RowId id) {
  if (!edited_.add(id)) return false;
  write_edit_key(deleted_field, id, key_);
  edits_.add({key_.view(), {}, 1});
  ++deleted_;
  return true;
}

void ChangeWriter::erase(const RowId* ids, idx_t count) {
  for (const RowId id : std::span(ids, count)) {
    if (mark_deleted(id)) unread_.add(id);
  }
}

void ChangeWriter::erase_rows(DataChunk& rows) {
  for (const RowId id : std::span(row_ids_of(rows), rows.size())) invariant(mark_deleted(id), "a row is erased once");
  keys_.add(rows, schema_.fields, -1);
  write_image(before_, rows, schema_.fields);
}

void ChangeWriter::patch(const Fields& fields, DataChunk& rows) {
  read_later(rows, patch_values(fields, rows, nullptr));
}

void ChangeWriter::patch_differences(const Fields& fields, DataChunk& rows, DataChunk& old) {
  read_later(rows, patch_values(fields, rows, &old));
}

void ChangeWriter::read_later(DataChunk& rows, const std::vector<duckdb::sel_t>& numbers) {
  const RowId* ids = row_ids_of(rows);
  for (const duckdb::sel_t row : numbers) unread_.add(ids[row]);
}

void ChangeWriter::replace_rows(DataChunk& rows, DataChunk& old) {
  std::vector<duckdb::sel_t> patched = patch_values(schema_.fields, rows, &old);
  if (patched.empty()) return;
  const bool moves_keys =
      std::ranges::any_of(schema_.key_fields(), [&](const Field& field) { return patched_fields_.contains(field.id); });
  const auto note = [&](DataChunk& all, Weight weight, std::optional<FragmentWriter>& image) {
    BorrowedChunk differing(all, all.ColumnCount());
    differing.Slice(SelectionVector(patched.data()), patched.size());
    if (moves_keys) keys_.add(differing, schema_.fields, weight);
    write_image(image, differing, schema_.fields);
  };
  note(old, -1, before_);
  note(rows, 1, after_);
}

std::vector<duckdb::sel_t> ChangeWriter::patch_values(const Fields& fields, DataChunk& rows, DataChunk* old) {
  check_values(fields, rows);
  const RowEncoder encoder(rows, fields.size(), Equality::exact);
  const RowEncoder old_encoder = old != nullptr ? RowEncoder(*old, fields.size(), Equality::exact) : RowEncoder();
  const RowId* ids = row_ids_of(rows);
  ByteBuffer value;
  ByteBuffer old_value;
  std::vector<duckdb::sel_t> patched;
  for (idx_t row = 0; row < rows.size(); ++row) {
    if (edited_.contains(ids[row])) continue;
    bool differs = false;
    for (idx_t column = 0; column < fields.size(); ++column) {
      value.clear();
      encoder.column(column).encode(row, value);
      old_value.clear();
      if (old != nullptr) old_encoder.column(column).encode(row, old_value);
      if (value.view() == old_value.view()) continue;
      differs = true;
      patched_fields_.insert(fields[column].id);
      write_edit_key(fields[column].id, ids[row], key_);
      edits_.add({key_.view(), value.view(), 1});
    }
    if (!differs) continue;
    edited_.add(ids[row]);
    patched.push_back(static_cast<duckdb::sel_t>(row));
  }
  patched_ += patched.size();
  return patched;
}

void ChangeWriter::limit_images() {
  if (edited() <= workspace_.tuning.image_rows || edited() <= target_.table->row_count / 8) return;
  target_.watched.reset();
  before_.reset();
  after_.reset();
}

void ChangeWriter::write_image(std::optional<FragmentWriter>& image, DataChunk& rows, const Fields& fields) {
  limit_images();
  if (!target_.watched) return;
  if (!image) image.emplace(workspace_, schema_.select(*target_.watched), FragmentStyle{RowIds::stored});
  BorrowedChunk watched(rows, positions_of(*target_.watched, fields));
  watched.add(rows.data.back());
  image->append(watched);
}

// One pass over the edited rows gives their old keys and values, and their new ones by applying the new edits.
void ChangeWriter::read_edited_rows(Change& change) {
  const TableVersion& table = *target_.table;
  const std::uint64_t count = unread_.size();
  limit_images();
  const auto alters = [&](const FieldIds& ids) { return deleted_ != 0 || overlap(change.patched_fields, ids); };
  if (target_.watched && !alters(*target_.watched)) target_.watched.reset();
  const bool moves_keys = schema_.key_kind != KeyKind::none && alters(ids_of(schema_.key_fields()));
  if (count == 0 || (!moves_keys && !target_.watched)) return;

  FieldIds ids = target_.watched.value_or(FieldIds());
  for (const Field& field : moves_keys ? schema_.key_fields() : Fields()) add_once(field.id, ids);
  std::optional<RowBuffer> known_keys;
  if (found_keys_ && overlap(ids, schema_.pk) && found_keys_->cover(table, unread_)) {
    known_keys.emplace(types_of(schema_.key_fields()));
    std::erase_if(ids, [&](FieldId id) { return contains(schema_.pk, id); });
  }
  const Fields stored = schema_.select(ids);
  if (known_keys) ids.insert(ids.end(), schema_.pk.begin(), schema_.pk.end());
  const Fields fields = schema_.select(ids);
  EditIndex new_edits(workspace_, {change.edits});
  std::uint64_t found = 0;
  std::optional<EditOverlay> overlay;
  const auto note = [&](DataChunk& read) {
    found += read.size();
    BorrowedChunk rows(read, stored.size());
    if (known_keys) {
      found_keys_->add_keys({row_ids_of(read), read.size()}, *known_keys);
      for (Vector& column : known_keys->decode().data) rows.add(column);
    }
    rows.add(read.data.back());
    if (moves_keys) keys_.add(rows, fields, -1);
    write_image(before_, rows, fields);
    if (!overlay) return;
    overlay->apply(rows);
    if (moves_keys) keys_.add(rows, fields, 1);
    write_image(after_, rows, fields);
  };
  TableScan scan(workspace_, table.fragments, table.edits, {.fields = stored, .only = &unread_, .are_live = true});
  if (scan.is_sparse()) {
    if (patched_ != 0) overlay.emplace(new_edits, fields, RowSpan{.scattered = &unread_});
    scan.for_each(note);
  } else {
    while (const std::unique_ptr<TableScan::Part> part = scan.next_part()) {
      if (patched_ != 0) overlay.emplace(new_edits, fields, part->span());
      while (DataChunk* rows = part->next()) note(*rows);
    }
  }
  invariant(found == count, "only live rows are edited");
}

Change ChangeWriter::finish() {
  Change change;
  if (unnumbered_) unnumbered_->drain([&](DataChunk& rows) { assign_row_ids(rows); });
  // The disk takes the new rows while their keys are sorted, unless edits will add keys of their own.
  const bool has_all_keys = edited() == 0 && inserted_ > workspace_.tuning.packed_rows;
  Job sorting(workspace_.threads, workspace_.cancellation);
  if (has_all_keys) sorting.start([&] { change.keys = keys_.finish(); });
  change.added = added_.finish();
  sorting.wait();
  change.added.insert(change.added.end(), adopted_.begin(), adopted_.end());
  change.blobs = std::move(blobs_);
  change.patched_fields.assign(patched_fields_.begin(), patched_fields_.end());
  change.edits = edits_.write_run(KeyEnding::row_id);
  change.deleted = deleted_;
  change.patched = patched_;
  enforce_checks(workspace_, target_.name, *target_.table, change, edited_);
  read_edited_rows(change);
  if (change.edits && target_.watched) {
    change.images = {*target_.watched, before_->finish(), after_ ? after_->finish() : Fragments()};
  }
  if (!has_all_keys) change.keys = keys_.finish();

  if (change.keys && schema_.key_kind == KeyKind::primary) {
    TableVersion changed = *target_.table;
    apply_change(change, changed);
    if (const std::optional<std::string> key = find_duplicate_key(workspace_, changed, change.keys)) {
      throw_duplicate_key(*key, target_.name);
    }
  }
  return change;
}

}  // namespace lakelet
