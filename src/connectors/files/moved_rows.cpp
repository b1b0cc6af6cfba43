// An entry's key is a row without `_file`; for a stored row, its id follows. So stored rows come right after the entry
// that counts their wanted copies. The value is a mark and then `_file`.
#include "connectors/files/moved_rows.h"

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "table/row_ids.h"

namespace lakelet {
namespace {

constexpr char wanted_mark = 'w';
constexpr char stored_mark = 's';

/// Passes encoded rows to a ChangeWriter, a chunk at a time.
class FileEdits {
 public:
  FileEdits(ChangeWriter& writer, const Fields& fields)
      : writer_(writer),
        file_field_{fields.back()},
        inserted_(types_of(fields)),
        erased_(types_of(with_row_id(fields))),
        moved_(types_of(with_row_id(file_field_))) {}

  void insert(ByteView row, ByteView file) {
    inserted_.add(row, file);
    if (inserted_.full()) flush();
  }
  void erase(ByteView row, ByteView file, RowId id) {
    erased_.add(row, with_id(file, id));
    if (erased_.full()) flush();
  }
  void move(ByteView file, RowId id) {
    moved_.add(with_id(file, id));
    if (moved_.full()) flush();
  }
  void flush() {
    if (inserted_.size() != 0) writer_.insert(inserted_.decode());
    if (erased_.size() != 0) writer_.erase_rows(erased_.decode());
    if (moved_.size() != 0) writer_.patch(file_field_, moved_.decode());
  }

 private:
  ByteView with_id(ByteView file, RowId id) {
    ending_.assign(file);
    encode_unsigned(id, ending_);
    return ending_.view();
  }

  ChangeWriter& writer_;
  Fields file_field_;
  RowBuffer inserted_;
  RowBuffer erased_;
  RowBuffer moved_;
  ByteBuffer ending_;
};

}  // namespace

MovingDifference::MovingDifference(Workspace& workspace, ChangeWriter& writer)
    : writer_(writer), fields_(writer.target().table->schema->fields), sorter_(workspace, MergeRule::sum) {}

void MovingDifference::add(DataChunk& rows) {
  if (has_stored_rows_) {
    sort(rows, nullptr);
  } else {
    writer_.insert(rows);
  }
}

void MovingDifference::replace(DataChunk& stored_rows) {
  has_stored_rows_ = true;
  sort(stored_rows, row_ids_of(stored_rows));
}

void MovingDifference::sort(DataChunk& rows, const RowId* ids) {
  const RowEncoder values(rows, fields_.size() - 1, Equality::exact);
  const ValueEncoder files(rows.data[fields_.size() - 1], rows.size(), Equality::exact);
  ByteBuffer key;
  ByteBuffer value;
  for (idx_t row = 0; row < rows.size(); ++row) {
    key.clear();
    values.encode(row, key);
    if (ids != nullptr) key.append_big_endian(ids[row]);
    value.clear();
    value.append_byte(ids != nullptr ? stored_mark : wanted_mark);
    files.encode(row, value);
    sorter_.add({key.view(), value.view(), 1});
  }
}

void MovingDifference::finish() {
  FileEdits edits(writer_, fields_);
  Bytes row;
  Bytes file;
  Weight wanted = 0;
  const auto settle = [&] {
    for (; wanted > 0; --wanted) edits.insert(row, file);
  };
  sorter_.drain([&](const Entry& entry) {
    const ByteView own_file = entry.value.substr(1);
    if (entry.value[0] == wanted_mark) {
      settle();
      row = entry.key;
      file = own_file;
      wanted = entry.weight;
    } else if (wanted > 0 && without_row_id(entry.key) == row) {
      --wanted;
      if (own_file != file) edits.move(file, row_id_of(entry.key));
    } else {
      edits.erase(without_row_id(entry.key), own_file, row_id_of(entry.key));
    }
  });
  settle();
  edits.flush();
}

}  // namespace lakelet
