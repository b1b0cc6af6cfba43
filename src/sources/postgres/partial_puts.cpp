#include "sources/postgres/partial_puts.h"

#include <numeric>

#include "sources/postgres/spooled_row.h"
#include "table/key_index.h"
#include "table/row_ids.h"

namespace lakelet {
namespace {

Fields fields_and_key(const Schema& schema) {
  Fields fields = schema.fields;
  std::ranges::copy(schema.key_fields(), std::back_inserter(fields));
  return fields;
}

}  // namespace

PartialPuts::PartialPuts(Workspace& workspace, const TableVersion& table)
    : schema_(*table.schema), rows_(fields_and_key(schema_)), join_(workspace, table, schema_.pk) {}

void PartialPuts::add(ByteView key, ByteView row) {
  set_spooled_values(row, rows_);
  set_spooled_values(key, rows_, schema_.fields.size());
  rows_.end_row();
  Bytes& gaps = gaps_.emplace_back();
  while (!row.empty()) gaps += unspool_value(row).kind == postgres::LoggedValue::Kind::unchanged ? '\1' : '\0';
  if (rows_.full()) flush();
}

void PartialPuts::flush() {
  if (gaps_.empty()) return;
  std::vector<idx_t> key_columns(schema_.pk.size());
  std::iota(key_columns.begin(), key_columns.end(), schema_.fields.size());
  KeyedRowEncoder encoder(rows_.take(), key_columns, schema_.fields.size());
  for (idx_t row = 0; row < gaps_.size(); ++row) {
    encoder.encode(row);
    join_.add({encoder.key.view(), gaps_[row].append(encoder.values.view()), 1});
  }
  gaps_.clear();
}

void PartialPuts::drain(const std::function<void(DataChunk&)>& put) {
  flush();
  RowIdSet met;
  join_.drain([&](ByteView key, ByteView /*suffix*/, const Entry& entry) {
    const auto meet = [&](RowId id) {
      met.add(id);
      join_.attach(id, entry.value);
    };
    if (join_.find(key, meet)) return;
    throw DeltaError(fmt::format("it updates the row with {}, which it never had", describe_key(schema_, key)),
                     "a full refresh reads the source anew");
  });
  if (met.empty()) return;
  const std::size_t columns = schema_.fields.size();
  RowBuffer whole(types_of(schema_.fields));
  ByteBuffer row;
  join_.fetch(met, schema_.fields, [&](DataChunk& stored) {
    const RowEncoder stored_values(stored, columns, Equality::exact);
    const RowId* ids = row_ids_of(stored);
    for (idx_t number = 0; number < stored.size(); ++number) {
      const ByteView payload = join_.payload_of(ids[number]);
      const char* at = payload.data() + columns;
      row.clear();
      for (idx_t column = 0; column < columns; ++column) {
        const char* start = std::exchange(at, skip_value(at));
        payload[column] != 0 ? stored_values.column(column).encode(number, row) : row.append(ByteView(start, at));
      }
      whole.add(row.view());
      if (whole.full()) put(whole.decode());
    }
  });
  if (whole.size() != 0) put(whole.decode());
}

}  // namespace lakelet
