#include "columnar/row_collector.h"

#include "columnar/row_encoder.h"

namespace lakelet {

void RowCollector::add_weighted(ByteView row, Weight weight) {
  weight_.clear();
  encode_signed(weight, weight_);
  add(row, weight_.view());
}

BufferedRows RowCollector::finish() {
  if (buffer_.size() != 0) rows_.rows->Append(buffer_.decode());
  return std::move(rows_);
}

}  // namespace lakelet
