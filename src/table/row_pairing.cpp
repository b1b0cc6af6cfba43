#include "table/row_pairing.h"

#include "columnar/row_encoder.h"
#include "table/key_index.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// False if a part of the key is NULL.
bool encode_key(const RowEncoder& encoder, idx_t columns, idx_t row, ByteBuffer& key) {
  key.clear();
  encoder.encode(row, key);
  for (idx_t i = 0; i < columns; ++i) {
    if (encoder.column(i).is_null(row)) return false;
  }
  return true;
}

Types with_id_type(Types types) {
  types.push_back(row_id_field().type);
  return types;
}

}  // namespace

RowPairing::RowPairing(Workspace& workspace, const TableVersion& table, PairingRequest request)
    : workspace_(workspace),
      table_(table),
      request_(std::move(request)),
      scratch_(workspace),
      by_key_(scratch_, MergeRule::sum),
      by_id_(scratch_, MergeRule::sum),
      unpaired_(request_.types),
      id_pairs_(with_id_type(request_.types)) {}

void RowPairing::add(DataChunk& rows, const std::vector<idx_t>& key_columns) {
  workspace_.cancellation.check();
  const RowEncoder keys(rows, key_columns, Equality::sql);
  const RowEncoder values(rows, request_.types.size(), Equality::exact);
  ByteBuffer key;
  ByteBuffer value;
  for (idx_t row = 0; row < rows.size(); ++row) {
    value.clear();
    values.encode(row, value);
    if (!encode_key(keys, key_columns.size(), row, key)) {
      add_unpaired(value.view());
      continue;
    }
    // Numbered rows with one key stay apart and in order. Otherwise their weights add up.
    if (request_.keeps_first) key.append_big_endian(rows_added_++);
    by_key_.add({key.view(), value.view(), 1});
  }
}

Index RowPairing::index_other_columns() {
  Sorter sorter(scratch_, MergeRule::sum);
  const idx_t columns = request_.key.size();
  ByteBuffer key;
  scan_table(workspace_, table_, {.fields = table_.schema->select(request_.key)}, [&](DataChunk& rows) {
    const RowEncoder keys(rows, columns, Equality::sql);
    const RowId* ids = row_ids_of(rows);
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (!encode_key(keys, columns, row, key)) continue;
      key.append_big_endian(ids[row]);
      sorter.add({key.view(), {}, 1});
    }
  });
  return {sorter.write_run()};
}

void RowPairing::add_unpaired(ByteView row) {
  if (!request_.unpaired) return;
  unpaired_.add(row);
  if (unpaired_.full()) request_.unpaired(unpaired_.decode());
}

void RowPairing::add_pair(ByteView row, RowId id) {
  paired_.add(id);
  if (!request_.paired) return;
  id_.clear();
  if (request_.read.empty()) {
    encode_unsigned(id, id_);
    id_pairs_.add(row, id_.view());
    if (id_pairs_.full()) flush_id_pairs();
  } else {
    id_.append_big_endian(id);
    by_id_.add({id_.view(), row, 1});
  }
}

void RowPairing::flush_id_pairs() {
  DataChunk& rows = id_pairs_.decode();
  BorrowedChunk given(rows, request_.types.size());
  BorrowedChunk stored(rows.size());
  stored.add(rows.data.back());
  request_.paired(given, stored);
}

void RowPairing::read_pairs() {
  IndexCursor values(scratch_, {by_id_.write_run()}, MergeRule::sum);
  RowBuffer given(request_.types);
  scan_table(workspace_, table_, {.fields = request_.read, .only = &paired_, .are_live = true}, [&](DataChunk& stored) {
    for (const RowId id : std::span(row_ids_of(stored), stored.size())) {
      id_.clear();
      id_.append_big_endian(id);
      values.scan_prefix(id_.view());
      given.add(values.entry().value);
    }
    request_.paired(given.decode(), stored);
  });
}

RowIdSet RowPairing::finish() {
  IndexCursor holders(scratch_, request_.key == table_.schema->pk ? table_.keys : index_other_columns(),
                      MergeRule::sum);
  ByteBuffer last_key;
  by_key_.drain([&](const Entry& row) {
    const ByteView key = request_.keeps_first ? without_row_id(row.key) : row.key;
    if (request_.keeps_first) {
      if (key == last_key.view()) return;
      last_key.assign(key);
    } else if (row.weight != 1) {
      throw InvalidInputError(fmt::format("the data has the key {} more than once",
                                          describe_key({table_.schema->fields, KeyKind::primary, request_.key}, key)),
                              "a merge takes one row for each key: keep the one that counts");
    }
    holders.scan_key(key);
    if (!holders.valid()) {
      add_unpaired(row.value);
      if (request_.missing_key) request_.missing_key(key);
    }
    for (; holders.valid(); holders.next()) add_pair(row.value, row_id_of(holders.entry().key));
  });
  if (unpaired_.size() != 0) request_.unpaired(unpaired_.decode());
  if (id_pairs_.size() != 0) flush_id_pairs();
  if (request_.paired && !request_.read.empty() && !paired_.empty()) read_pairs();
  return std::move(paired_);
}

}  // namespace lakelet
