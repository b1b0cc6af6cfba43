#include "table/partition_sorter.h"

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"

namespace lakelet {

void PartitionSorter::add(DataChunk& rows, const Order& order) {
  const RowEncoder encoder(rows, types_.size(), Equality::exact);
  ByteBuffer key;
  ByteBuffer value;
  for (idx_t row = 0; row < rows.size(); ++row) {
    key.clear();
    for (const idx_t column : partition_) encoder.column(column).encode(row, key);
    if (order) order(row, key);
    encode_unsigned(rows_++, key);
    value.clear();
    encoder.encode(row, value);
    sorter_.add({key.view(), value.view(), 1});
  }
}

void PartitionSorter::drain(const std::function<void(DataChunk&)>& visit) {
  RowBuffer rows(types_);
  Bytes partition;
  sorter_.drain([&](const Entry& entry) {
    const ByteView own = leading_values(entry.key, partition_.size());
    if (rows.full() || (own != partition && rows.size() != 0)) visit(rows.decode());
    if (rows.size() == 0) partition = own;
    rows.add(entry.value);
  });
  if (rows.size() != 0) visit(rows.decode());
}

}  // namespace lakelet
