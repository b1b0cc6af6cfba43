#include "table/key_join.h"

#include "table/table_scan.h"

namespace lakelet {

KeyJoin::KeyJoin(Workspace& workspace, const TableVersion& table, FieldIds key)
    : workspace_(workspace),
      table_(table),
      key_(std::move(key)),
      is_unique_(key_ == table.schema->unique_key()),
      scratch_(workspace),
      by_key_(scratch_, MergeRule::sum),
      by_id_(scratch_, MergeRule::sum) {}

Index KeyJoin::open_index() {
  if (key_ == table_.schema->pk) {
    index_.emplace(scratch_, table_.keys, MergeRule::sum);
    return table_.keys;
  }
  const auto declared = table_.indexes.find(key_);
  if (declared == table_.indexes.end()) {
    index_.emplace(scratch_, build_index(), MergeRule::sum);
    return {};
  }
  index_.emplace(scratch_, declared->second, MergeRule::sum);
  if (!table_.schema->unique_key().empty()) by_pk_.emplace(scratch_, table_.keys, MergeRule::sum);
  return declared->second;
}

Index KeyJoin::build_index() {
  Sorter sorter(scratch_, MergeRule::sum);
  const Fields fields = table_.schema->select(key_);
  scan_table(workspace_, table_, {.fields = fields}, [&](DataChunk& rows) {
    KeyedRowEncoder encoder(rows, positions_of(key_, fields), 0);
    const RowId* ids = row_ids_of(rows);
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (encoder.has_null_in_key(row)) continue;
      encoder.encode(row);
      encoder.key.append_big_endian(ids[row]);
      sorter.add(encoder.key.view(), 1);
    }
  });
  return {sorter.write_run()};
}

void KeyJoin::fetch(const RowIdSet& ids, const Fields& fields, const std::function<void(DataChunk&)>& visit) {
  // The payloads need a run, since a clustered table does not give its rows in the order of their ids.
  payloads_.emplace(scratch_, Index{by_id_.write_run()}, MergeRule::sum);
  scan_table(workspace_, table_, {.fields = fields, .only = &ids, .are_live = true}, visit);
}

}  // namespace lakelet
