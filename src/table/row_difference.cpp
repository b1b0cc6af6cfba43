#include "table/row_difference.h"

#include "base/errors.h"
#include "index/probes.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

constexpr std::size_t fingerprint_bytes = sizeof(fingerprint({}));

Fields with_patched_last(Fields fields, const FieldIds& patched) {
  std::ranges::stable_partition(fields, [&](const Field& field) { return !contains(patched, field.id); });
  return fields;
}

}  // namespace

/// Passes encoded rows to the writers, a chunk at a time.
class RowDifference::EditBuffer {
 public:
  explicit EditBuffer(RowDifference& owner)
      : owner_(owner),
        positions_(positions_of(ids_of(owner.writer_.target().table->schema->fields), owner.fields_)),
        patched_fields_(owner.fields_.begin() + static_cast<std::ptrdiff_t>(owner.compared_count_),
                        owner.fields_.end()),
        inserted_(types_of(owner.fields_)),
        erased_(types_of(with_row_id(owner.fields_))) {
    if (patched_fields_.empty()) return;
    patched_.emplace(types_of(with_row_id(patched_fields_)));
    overwritten_.emplace(types_of(patched_fields_));
  }

  void insert(ByteView row) {
    inserted_.add(row);
    if (inserted_.full()) flush_inserted();
  }

  void erase(ByteView compared, ByteView others, RowId id) {
    erased_.add(compared, with_id(others, id));
    if (erased_.full()) flush_erased();
  }

  void patch(ByteView old_values, ByteView values, RowId id) {
    patched_->add(with_id(values, id));
    overwritten_->add(old_values);
    if (patched_->full() || overwritten_->full()) flush_patched();
  }

  void flush() {
    if (inserted_.size() != 0) flush_inserted();
    if (erased_.size() != 0) flush_erased();
    if (patched_ && patched_->size() != 0) flush_patched();
  }

 private:
  ByteView with_id(ByteView values, RowId id) {
    ending_.assign(values);
    encode_unsigned(id, ending_);
    return ending_.view();
  }

  void flush_inserted() {
    BorrowedChunk rows(inserted_.decode(), positions_);
    owner_.writer_.insert(rows);
  }

  void flush_erased() {
    DataChunk& decoded = erased_.decode();
    BorrowedChunk rows(decoded, positions_);
    rows.add(decoded.data.back());
    owner_.writer_.erase_rows(rows);
  }

  void flush_patched() {
    owner_.patches_.patch_differences(patched_fields_, patched_->decode(), overwritten_->decode());
  }

  RowDifference& owner_;
  /// The position of each of the table's fields in an encoded row.
  std::vector<idx_t> positions_;
  Fields patched_fields_;
  RowBuffer inserted_;
  RowBuffer erased_;
  std::optional<RowBuffer> patched_;
  std::optional<RowBuffer> overwritten_;
  ByteBuffer ending_;
};

RowDifference::RowDifference(Workspace& workspace, ChangeWriter& writer, ChangeWriter& patches, const FieldIds& patched)
    : workspace_(workspace),
      writer_(writer),
      patches_(patches),
      fields_(with_patched_last(writer.target().table->schema->fields, patched)),
      compared_count_(fields_.size() - patched.size()),
      columns_(positions_of(ids_of(fields_), writer.target().table->schema->fields)),
      wanted_(workspace, fields_),
      stored_(workspace, MergeRule::sum) {}

void RowDifference::add(DataChunk& rows, const Weight* weights) {
  BorrowedChunk reordered(rows, columns_);
  weights != nullptr ? wanted_.add_weighted(reordered, weights) : wanted_.add(reordered, 1);
}

void RowDifference::insert(DataChunk& rows, const Weight* weights) {
  const bool is_each_once = std::all_of(weights, weights + rows.size(), [](Weight weight) { return weight == 1; });
  is_each_once ? writer_.insert(rows) : add(rows, weights);
}

void RowDifference::replace(DataChunk& stored_rows) {
  const RowId* ids = row_ids_of(stored_rows);
  const RowEncoder encoder(stored_rows, columns_, Equality::exact);
  ByteBuffer key;
  ByteBuffer value;
  for (idx_t row = 0; row < stored_rows.size(); ++row) {
    key.clear();
    value.clear();
    for (idx_t i = 0; i < columns_.size(); ++i) encoder.column(i).encode(row, i < compared_count_ ? key : value);
    key.append_big_endian(ids[row]);
    stored_.add({key.view(), value.view(), 1});
  }
}

void RowDifference::replace_all() {
  const TableVersion& table = *writer_.target().table;
  scan_table(workspace_, table, {.fields = table.schema->fields}, [&](DataChunk& rows) { replace(rows); });
}

void RowDifference::finish(const std::function<void(const std::string&)>& refuse) {
  const TableVersion& table = *writer_.target().table;
  const bool has_patched_fields = compared_count_ != fields_.size();
  EditBuffer edits(*this);

  IndexCursor copies(workspace_, table.keys, MergeRule::sum);
  const auto erase_by_value = [&](const Entry& unwanted) {
    const ByteView row = unwanted.key.substr(fingerprint_bytes);
    Weight weight = unwanted.weight;
    for (copies.scan_key(unwanted.key.substr(0, fingerprint_bytes)); weight < 0 && copies.valid();
         ++weight, copies.next()) {
      edits.erase(row, {}, row_id_of(copies.entry().key));
    }
    if (weight == 0) return;
    const std::string missing = describe_row(row, types_of(fields_));
    if (refuse) refuse(missing);
    throw LakeletError(fmt::format("the refresh would delete the row {}, which the view does not hold", missing),
                       "refresh it in full, and please report this with the view's query");
  };

  // Both sorts start with the compared values, so one walk along the two pairs each wanted copy with a stored one.
  Sorter::Reader reader(stored_);
  const Entry* stored = reader.next();
  const auto erase_stored = [&] {
    edits.erase(without_row_id(stored->key), stored->value, row_id_of(stored->key));
    stored = reader.next();
  };
  // Each row follows its fingerprint, so that the probes come in the order of the index and share its blocks.
  Sorter unwanted(workspace_, MergeRule::sum);
  ByteBuffer probe;
  wanted_.drain([&](ByteView /*key*/, ByteView row, Weight weight) {
    if (weight < 0) {
      invariant(table.schema->key_kind == KeyKind::row && !has_patched_fields,
                "only rows with a fingerprint are deleted by value");
      probe.assign({fingerprint(row).data(), fingerprint_bytes});
      probe.append(row);
      return unwanted.add(probe.view(), weight);
    }
    const ByteView compared = has_patched_fields ? leading_values(row, compared_count_) : row;
    const ByteView others = row.substr(compared.size());
    while (weight > 0) {
      const int order = stored != nullptr ? compare_bytes(without_row_id(stored->key), compared) : 1;
      if (order < 0) {
        erase_stored();
        continue;
      }
      --weight;
      if (order > 0) {
        edits.insert(row);
        continue;
      }
      if (stored->value != others) edits.patch(stored->value, others, row_id_of(stored->key));
      stored = reader.next();
    }
  });
  ProbeQueue erased(workspace_, table.keys, ProbeKind::key, erase_by_value);
  unwanted.drain([&](const Entry& row) { erased.add(row, row.key.substr(0, fingerprint_bytes)); });
  erased.flush();
  while (stored != nullptr) erase_stored();
  edits.flush();
}

}  // namespace lakelet
