// One pass over rows that a user gave.
#pragma once

#include "columnar/buffered_rows.h"

namespace lakelet {

class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual const Fields& fields() const = 0;
  /// Gives the next rows, which are never empty and are valid until the next call, or null at the end.
  virtual DataChunk* next() = 0;
};

class BufferedSource final : public RowSource {
 public:
  explicit BufferedSource(BufferedRows rows) : rows_(std::move(rows)) {
    rows_.rows->InitializeScan(position_);
    rows_.rows->InitializeScanChunk(position_, chunk_);
  }

  const Fields& fields() const override { return rows_.fields; }
  DataChunk* next() override { return rows_.rows->Scan(position_, chunk_) ? &chunk_ : nullptr; }

 private:
  BufferedRows rows_;
  duckdb::ColumnDataScanState position_;
  DataChunk chunk_;
};

}  // namespace lakelet
