#include "table/row_pairing.h"

#include "table/key_index.h"

namespace lakelet {
namespace {

Types with_id_type(Types types) {
  types.push_back(row_id_field().type);
  return types;
}

}  // namespace

RowPairing::RowPairing(Workspace& workspace, const TableVersion& table, PairingRequest request)
    : workspace_(workspace),
      table_(table),
      request_(std::move(request)),
      join_(workspace, table, request_.key),
      unpaired_(request_.types),
      id_pairs_(with_id_type(request_.types)) {}

void RowPairing::add(DataChunk& rows, const std::vector<idx_t>& key_columns) {
  workspace_.cancellation.check();
  KeyedRowEncoder encoder(rows, key_columns, request_.types.size());
  for (idx_t row = 0; row < rows.size(); ++row) {
    encoder.encode(row);
    if (encoder.has_null_in_key(row)) {
      add_unpaired(encoder.values.view());
      continue;
    }
    // Numbered rows with one key stay apart and in order. Otherwise their weights add up.
    if (request_.keeps_first) encoder.key.append_big_endian(rows_added_++);
    join_.add({encoder.key.view(), encoder.values.view(), 1});
  }
}

void RowPairing::add_unpaired(ByteView row) {
  if (!request_.unpaired) return;
  unpaired_.add(row);
  if (unpaired_.full()) request_.unpaired(unpaired_.decode());
}

void RowPairing::add_pair(ByteView row, RowId id) {
  paired_.add(id);
  if (!request_.paired) return;
  if (!request_.read.empty()) return join_.attach(id, row);
  id_.clear();
  encode_unsigned(id, id_);
  id_pairs_.add(row, id_.view());
  if (id_pairs_.full()) flush_id_pairs();
}

void RowPairing::flush_id_pairs() {
  DataChunk& rows = id_pairs_.decode();
  BorrowedChunk given(rows, request_.types.size());
  BorrowedChunk stored(rows.size());
  stored.add(rows.data.back());
  request_.paired(given, stored);
}

RowIdSet RowPairing::finish() {
  ByteBuffer last_key;
  join_.drain([&](ByteView key, ByteView /*suffix*/, const Entry& row) {
    if (request_.keeps_first) {
      if (key == last_key.view()) return;
      last_key.assign(key);
    } else if (row.weight != 1) {
      throw InvalidInputError(fmt::format("the data has the key {} more than once",
                                          describe_key({table_.schema->fields, KeyKind::primary, request_.key}, key)),
                              "a merge takes one row for each key: keep the one that counts");
    }
    if (join_.find(key, [&](RowId id) { add_pair(row.value, id); })) return;
    add_unpaired(row.value);
    if (request_.missing_key) request_.missing_key(key);
  });
  if (unpaired_.size() != 0) request_.unpaired(unpaired_.decode());
  if (id_pairs_.size() != 0) flush_id_pairs();
  if (request_.paired && !request_.read.empty() && !paired_.empty()) {
    RowBuffer given(request_.types);
    join_.fetch(paired_, request_.read, [&](DataChunk& stored) {
      for (const RowId id : std::span(row_ids_of(stored), stored.size())) given.add(join_.payload_of(id));
      request_.paired(given.decode(), stored);
    });
  }
  return std::move(paired_);
}

}  // namespace lakelet
