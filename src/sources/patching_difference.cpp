// Both sorts start with the compared values of a row. A wanted row goes on with its other values, so that copies add
// up. A stored row goes on with its id, and has its other values as the entry's value.
#include "sources/patching_difference.h"

#include <numeric>

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

Fields fields_at(const Fields& fields, std::span<const idx_t> positions) {
  Fields picked;
  for (const idx_t position : positions) picked.push_back(fields[position]);
  return picked;
}

/// Passes encoded rows to the writers, a chunk at a time.
class RowEdits {
 public:
  RowEdits(ChangeWriter& writer, ChangeWriter& patches, std::span<const idx_t> order, std::size_t compared_count)
      : writer_(writer),
        patches_(patches),
        places_(order.size()),
        patched_fields_(fields_at(writer.target().table->schema->fields, order.subspan(compared_count))),
        inserted_(types_of(fields_at(writer.target().table->schema->fields, order))),
        erased_(types_of(with_row_id(fields_at(writer.target().table->schema->fields, order)))),
        patched_(types_of(with_row_id(patched_fields_))),
        overwritten_(types_of(patched_fields_)) {
    for (idx_t place = 0; place < order.size(); ++place) places_[order[place]] = place;
  }

  void insert(ByteView row) {
    inserted_.add(row);
    if (inserted_.full()) flush();
  }
  void erase(const Entry& stored) {
    erased_.add(without_row_id(stored.key), with_id(stored.value, stored));
    if (erased_.full()) flush();
  }
  void patch(const Entry& stored, ByteView values) {
    patched_.add(with_id(values, stored));
    overwritten_.add(stored.value);
    if (patched_.full()) flush();
  }
  void flush() {
    if (inserted_.size() != 0) in_table_order(inserted_.decode(), [&](DataChunk& rows) { writer_.insert(rows); });
    if (erased_.size() != 0) in_table_order(erased_.decode(), [&](DataChunk& rows) { writer_.erase_rows(rows); });
    if (patched_.size() != 0) patches_.patch_differences(patched_fields_, patched_.decode(), overwritten_.decode());
  }

 private:
  ByteView with_id(ByteView values, const Entry& stored) {
    ending_.assign(values);
    encode_unsigned(row_id_of(stored.key), ending_);
    return ending_.view();
  }

  /// Row ids, if there are any, stay last.
  void in_table_order(DataChunk& sorted, const std::function<void(DataChunk&)>& visit) const {
    BorrowedChunk rows(sorted.size());
    for (const idx_t place : places_) rows.add(sorted.data[place]);
    if (sorted.ColumnCount() > places_.size()) rows.add(sorted.data.back());
    visit(rows);
  }

  ChangeWriter& writer_;
  ChangeWriter& patches_;
  /// Where each of the table's fields is in an encoded row.
  std::vector<idx_t> places_;
  Fields patched_fields_;
  RowBuffer inserted_;
  RowBuffer erased_;
  RowBuffer patched_;
  RowBuffer overwritten_;
  ByteBuffer ending_;
};

}  // namespace

PatchingDifference::PatchingDifference(Workspace& workspace, ChangeWriter& writer, ChangeWriter& patches,
                                       const FieldIds& patched)
    : writer_(writer),
      patches_(patches),
      order_(writer.target().table->schema->fields.size()),
      compared_count_(order_.size() - patched.size()),
      scratch_(workspace),
      stored_(scratch_, MergeRule::sum),
      wanted_(scratch_, MergeRule::sum) {
  const Fields& fields = writer.target().table->schema->fields;
  std::iota(order_.begin(), order_.end(), idx_t{0});
  std::ranges::stable_partition(order_, [&](idx_t position) { return !contains(patched, fields[position].id); });
}

void PatchingDifference::replace(DataChunk& stored_rows) {
  has_stored_rows_ = true;
  const RowId* ids = row_ids_of(stored_rows);
  const RowEncoder encoder(stored_rows, order_, Equality::exact);
  ByteBuffer key;
  ByteBuffer value;
  for (idx_t row = 0; row < stored_rows.size(); ++row) {
    key.clear();
    value.clear();
    for (idx_t place = 0; place < order_.size(); ++place) {
      encoder.column(place).encode(row, place < compared_count_ ? key : value);
    }
    key.append_big_endian(ids[row]);
    stored_.add({key.view(), value.view(), 1});
  }
}

void PatchingDifference::add(DataChunk& rows) {
  if (!has_stored_rows_) {
    writer_.insert(rows);
    return;
  }
  const RowEncoder encoder(rows, order_, Equality::exact);
  ByteBuffer key;
  for (idx_t row = 0; row < rows.size(); ++row) {
    key.clear();
    encoder.encode(row, key);
    wanted_.add({key.view(), {}, 1});
  }
}

void PatchingDifference::finish() {
  if (!has_stored_rows_) return;
  RowEdits edits(writer_, patches_, order_, compared_count_);
  IndexCursor stored(scratch_, {stored_.write_run()}, MergeRule::sum);
  stored.scan_all();
  wanted_.drain([&](const Entry& row) {
    const ByteView compared = leading_values(row.key, compared_count_);
    const ByteView others = row.key.substr(compared.size());
    for (; stored.valid() && without_row_id(stored.entry().key) < compared; stored.next()) edits.erase(stored.entry());
    for (Weight copies = row.weight; copies > 0; --copies) {
      if (!stored.valid() || without_row_id(stored.entry().key) != compared) {
        edits.insert(row.key);
        continue;
      }
      if (stored.entry().value != others) edits.patch(stored.entry(), others);
      stored.next();
    }
  });
  for (; stored.valid(); stored.next()) edits.erase(stored.entry());
  edits.flush();
}

}  // namespace lakelet
