#include "table/change_writer.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <numeric>

#include "base/errors.h"
#include "columnar/row_encoder.h"
#include "table/table_scan.h"

namespace lakelet {

ChangeWriter::ChangeWriter(Workspace& workspace, WriteTarget target)
    : workspace_(workspace),
      target_(std::move(target)),
      schema_(*target_.table->schema),
      next_row_id_(target_.next_row_id),
      added_(workspace, schema_.fields, RowIds::consecutive),
      keys_(workspace, target_.table->schema),
      edits_(workspace, MergeRule::latest) {}

void ChangeWriter::check_not_null(const Fields& fields, DataChunk& rows) const {
  for (idx_t i = 0; i < fields.size(); ++i) {
    if (fields[i].nullable || !duckdb::VectorOperations::HasNull(rows.data[i], rows.size())) continue;
    const bool in_key = std::ranges::count(schema_.pk, fields[i].id) != 0;
    throw InvalidInputError(fmt::format("a row of {} has NULL in column {}, which is {}", target_.name, fields[i].name,
                                        in_key ? "part of the primary key" : "NOT NULL"),
                            "give every row a value there");
  }
}

void ChangeWriter::insert(DataChunk& rows) {
  check_not_null(schema_.fields, rows);
  BorrowedChunk numbered(rows, schema_.fields.size());
  auto* ids = duckdb::FlatVector::GetData<RowId>(numbered.data.emplace_back(LogicalType::UBIGINT, rows.size()));
  std::iota(ids, ids + rows.size(), next_row_id_);
  next_row_id_ += rows.size();
  keys_.add(numbered, schema_.fields, 1);
  added_.append(numbered);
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
  check_not_null(fields, rows);
  for (const Field& field : schema_.key_fields()) {
    patched_key_ = patched_key_ || std::ranges::count(fields, field.id, &Field::id) != 0;
  }
  const RowEncoder encoder(rows, fields.size(), Equality::exact);
  const RowId* ids = row_ids_of(rows);
  ByteBuffer value;
  for (idx_t row = 0; row < rows.size(); ++row) {
    if (!edited_.add(ids[row])) continue;
    unread_.add(ids[row]);
    ++patched_;
    for (idx_t column = 0; column < fields.size(); ++column) {
      write_edit_key(fields[column].id, ids[row], key_);
      value.clear();
      encoder.column(column).encode(row, value);
      edits_.add({key_.view(), value.view(), 1});
    }
  }
}

void ChangeWriter::write_image(std::optional<FragmentWriter>& image, DataChunk& rows, const Fields& fields) {
  if (!target_.watched) return;
  if (!image) image.emplace(workspace_, schema_.select(*target_.watched), RowIds::stored);
  BorrowedChunk watched(rows.size());
  for (const FieldId id : *target_.watched) {
    watched.add(rows.data[static_cast<idx_t>(std::ranges::find(fields, id, &Field::id) - fields.begin())]);
  }
  watched.add(rows.data.back());
  image->append(watched);
}

// One pass over the edited rows gives their old keys and values, and their new ones by applying the new edits.
void ChangeWriter::read_edited_rows(Change& change) {
  const TableVersion& table = *target_.table;
  const std::uint64_t count = unread_.size();
  if (count > workspace_.tuning.image_rows && count > table.row_count / 8) target_.watched.reset();
  const bool moves_keys = schema_.key_kind != KeyKind::none && (deleted_ != 0 || patched_key_);
  if (count == 0 || (!moves_keys && !target_.watched)) return;

  FieldIds ids = target_.watched.value_or(FieldIds());
  for (const Field& field : moves_keys ? schema_.key_fields() : Fields()) {
    if (std::ranges::count(ids, field.id) == 0) ids.push_back(field.id);
  }
  const Fields fields = schema_.select(ids);
  EditOverlay new_edits(workspace_, {change.edits}, fields, 0, UINT64_MAX);
  std::uint64_t found = 0;
  scan_table(workspace_, table, {.fields = fields, .only = &unread_}, [&](DataChunk& rows) {
    found += rows.size();
    if (moves_keys) keys_.add(rows, fields, -1);
    write_image(before_, rows, fields);
    if (patched_ == 0) return;
    new_edits.apply(rows);
    if (moves_keys) keys_.add(rows, fields, 1);
    write_image(after_, rows, fields);
  });
  invariant(found == count, "only live rows are edited");
}

Change ChangeWriter::finish() {
  Change change;
  change.added = added_.finish();
  change.edits = edits_.write_run(KeyEnding::row_id);
  change.deleted = deleted_;
  change.patched = patched_;
  read_edited_rows(change);
  if (change.edits && target_.watched) {
    change.images = {*target_.watched, before_->finish(), after_ ? after_->finish() : Fragments()};
  }
  change.keys = keys_.finish();

  if (change.keys && schema_.key_kind == KeyKind::primary) {
    TableVersion changed = *target_.table;
    apply_change(change, changed);
    if (const std::optional<std::string> key = find_duplicate_key(workspace_, changed, change.keys)) {
      throw InvalidInputError(fmt::format("duplicate key {} in {}", *key, target_.name),
                              "a primary key is unique: remove one of the rows, or update the one that is there");
    }
  }
  return change;
}

}  // namespace lakelet
