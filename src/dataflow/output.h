// Gathers the encoded rows that an operator makes one at a time, and passes them on as chunks.
#pragma once

#include "base/concurrency/cancellation.h"
#include "columnar/row_decoder.h"
#include "columnar/weights.h"

namespace lakelet {

class Output {
 public:
  Output(const Types& types, const ChangeSink& sink, Cancellation& cancellation)
      : types_(types), sink_(sink), cancellation_(cancellation) {}

  /// The row is `left` followed by `right`.
  void add(ByteView left, ByteView right, Weight weight) {
    if (!rows_) start();
    weights_[rows_->size()] = weight;
    rows_->add(left, right);
    if (rows_->full()) flush();
  }

  void flush() {
    cancellation_.check();
    if (rows_ && rows_->size() != 0) sink_(rows_->decode(), weights_.data());
  }

 private:
  // In most refreshes, most operators give nothing.
  void start() {
    rows_ = std::make_unique<RowBuffer>(types_);
    weights_.resize(chunk_rows);
  }

  const Types& types_;
  std::unique_ptr<RowBuffer> rows_;
  std::vector<Weight> weights_;
  const ChangeSink& sink_;
  Cancellation& cancellation_;
};

}  // namespace lakelet
