#include "table/net_rows.h"

#include "table/fragment.h"

namespace lakelet {

NetRows::NetRows(Workspace& workspace, const Fields& fields, const FieldIds& key, Equality equality)
    : columns_(fields.size()),
      key_(positions_of(key, fields)),
      equality_(equality),
      sorter_(workspace, MergeRule::sum) {}

template <class WeightOf>
void NetRows::add_rows(DataChunk& rows, WeightOf weight_of) {
  RowEncoder encoder(rows, key_, Equality::sql);
  for (idx_t column = 0; column < columns_; ++column) encoder.add(rows, column, equality_);
  ByteBuffer bytes;
  for (idx_t row = 0; row < rows.size(); ++row) {
    const Weight weight = weight_of(row);
    if (weight == 0) continue;
    bytes.clear();
    encoder.encode(row, bytes);
    sorter_.add(bytes.view(), weight);
  }
}

void NetRows::add(DataChunk& rows, Weight weight, const RowIdSet* except) {
  const RowId* ids = except != nullptr ? row_ids_of(rows) : nullptr;
  add_rows(rows, [&](idx_t row) { return except != nullptr && except->contains(ids[row]) ? 0 : weight; });
}

void NetRows::add_weighted(DataChunk& rows, const Weight* weights) {
  add_rows(rows, [weights](idx_t row) { return weights[row]; });
}

}  // namespace lakelet
