#include "table/net_rows.h"

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "table/fragment.h"

namespace lakelet {

NetRows::NetRows(Workspace& workspace, const Fields& fields, const FieldIds& key)
    : columns_(fields.size()), key_(positions_of(key, fields)), sorter_(workspace, MergeRule::sum) {}

void NetRows::add(DataChunk& rows, Weight weight, const RowIdSet* except) {
  const RowId* ids = except != nullptr ? row_ids_of(rows) : nullptr;
  RowEncoder encoder(rows, key_, Equality::sql);
  for (idx_t column = 0; column < columns_; ++column) encoder.add(rows, column, Equality::exact);
  ByteBuffer bytes;
  for (idx_t row = 0; row < rows.size(); ++row) {
    if (except != nullptr && except->contains(ids[row])) continue;
    bytes.clear();
    encoder.encode(row, bytes);
    sorter_.add({bytes.view(), {}, weight});
  }
}

void NetRows::drain(const Visit& visit) {
  sorter_.drain([&](const Entry& entry) {
    const ByteView key = leading_values(entry.key, key_.size());
    visit(key, entry.key.substr(key.size()), entry.weight);
  });
}

}  // namespace lakelet
