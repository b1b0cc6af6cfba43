// Gathers any number of encoded rows into DuckDB's buffers.
#pragma once

#include "columnar/buffered_rows.h"
#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "columnar/weights.h"

namespace lakelet {

class RowCollector {
 public:
  RowCollector(ClientContext& context, const Fields& fields)
      : rows_(make_buffered_rows(context, fields)), buffer_(types_of(fields)) {}

  /// Adds the encoded row that consists of `row` and then `rest`.
  void add(ByteView row, ByteView rest = {}) {
    buffer_.add(row, rest);
    if (buffer_.full()) rows_.rows->Append(buffer_.decode());
  }
  /// Adds a row and its weight. The last field must be `_weight`.
  void add_weighted(ByteView row, Weight weight) {
    weight_.clear();
    encode_signed(weight, weight_);
    add(row, weight_.view());
  }
  BufferedRows finish() {
    if (buffer_.size() != 0) rows_.rows->Append(buffer_.decode());
    return std::move(rows_);
  }

 private:
  BufferedRows rows_;
  RowBuffer buffer_;
  ByteBuffer weight_;
};

}  // namespace lakelet
