// Adds up the weights of equal rows, spilling if need be. Rows are equal only if every bit is.
#pragma once

#include "base/row_id_set.h"
#include "index/sorter.h"
#include "table/schema.h"

namespace lakelet {

class NetRows {
 public:
  /// `visit(key, row, weight)`, with both encoded.
  using Visit = std::function<void(ByteView, ByteView, Weight)>;

  /// Rows that agree in `key`, as SQL compares, come out together.
  NetRows(Workspace& workspace, const Fields& fields, const FieldIds& key = {});

  /// `rows` starts with the fields. Those whose ids, in its last column, are in `except` are left out.
  void add(DataChunk& rows, Weight weight, const RowIdSet* except = nullptr);
  /// Visits each row whose weight is not zero, and leaves none.
  void drain(const Visit& visit);

 private:
  idx_t columns_;
  std::vector<idx_t> key_;
  Sorter sorter_;
};

}  // namespace lakelet
