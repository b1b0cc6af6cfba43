#include "table/row_difference.h"

#include "base/errors.h"
#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

// A stored row is sorted with its id after it, and so comes right after the entry that counts its wanted copies.
constexpr ByteView stored_mark = "s";

/// Passes encoded rows to a ChangeWriter, a chunk at a time.
class RowEdits {
 public:
  RowEdits(ChangeWriter& writer, const Fields& fields)
      : writer_(writer), inserted_(types_of(fields)), erased_(types_of(with_row_id(fields))) {}

  void insert(ByteView row) {
    inserted_.add(row);
    if (inserted_.full()) writer_.insert(inserted_.decode());
  }
  void erase(ByteView row, RowId id) {
    id_.clear();
    encode_unsigned(id, id_);
    erased_.add(row, id_.view());
    if (erased_.full()) writer_.erase_rows(erased_.decode());
  }
  void flush() {
    if (inserted_.size() != 0) writer_.insert(inserted_.decode());
    if (erased_.size() != 0) writer_.erase_rows(erased_.decode());
  }

 private:
  ChangeWriter& writer_;
  RowBuffer inserted_;
  RowBuffer erased_;
  ByteBuffer id_;
};

}  // namespace

RowDifference::RowDifference(Workspace& workspace, ChangeWriter& writer)
    : workspace_(workspace),
      writer_(writer),
      fields_(writer.target().table->schema->fields),
      sorter_(workspace, MergeRule::sum) {}

void RowDifference::add(DataChunk& rows, const Weight* weights) {
  const RowEncoder encoder(rows, fields_.size(), Equality::exact);
  ByteBuffer key;
  for (idx_t row = 0; row < rows.size(); ++row) {
    key.clear();
    encoder.encode(row, key);
    sorter_.add({key.view(), {}, weights != nullptr ? weights[row] : 1});
  }
}

void RowDifference::replace(DataChunk& stored_rows) {
  const RowEncoder encoder(stored_rows, fields_.size(), Equality::exact);
  const RowId* ids = row_ids_of(stored_rows);
  ByteBuffer key;
  for (idx_t row = 0; row < stored_rows.size(); ++row) {
    key.clear();
    encoder.encode(row, key);
    key.append_big_endian(ids[row]);
    sorter_.add({key.view(), stored_mark, 1});
  }
}

void RowDifference::replace_all() {
  scan_table(workspace_, *writer_.target().table, {.fields = fields_}, [&](DataChunk& rows) { replace(rows); });
}

void RowDifference::finish(const std::function<void(const std::string&)>& refuse) {
  const TableVersion& table = *writer_.target().table;
  RowEdits edits(writer_, fields_);
  RowFinder finder(workspace_, table);
  ByteBuffer row;
  Weight wanted = 0;
  const auto settle = [&] {
    for (; wanted > 0; --wanted) edits.insert(row.view());
    if (wanted == 0) return;
    invariant(table.schema->key_kind == KeyKind::row, "only rows with a fingerprint are deleted by value");
    for (finder.find(row.view()); wanted < 0; ++wanted) {
      const std::optional<RowId> id = finder.next();
      if (!id) {
        if (refuse) refuse(describe_row(row.view(), types_of(fields_)));
        throw LakeletError(fmt::format("the refresh would delete the row {}, which the view does not hold",
                                       describe_row(row.view(), types_of(fields_))),
                           "refresh it in full, and please report this with the view's query");
      }
      edits.erase(row.view(), *id);
    }
  };
  sorter_.drain([&](const Entry& entry) {
    if (entry.value != stored_mark) {
      settle();
      row.assign(entry.key);
      wanted = entry.weight;
    } else if (wanted > 0 && without_row_id(entry.key) == row.view()) {
      --wanted;
    } else {
      edits.erase(without_row_id(entry.key), row_id_of(entry.key));
    }
  });
  settle();
  edits.flush();
}

}  // namespace lakelet
