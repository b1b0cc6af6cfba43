// Nets weighted rows: it adds up the weights of equal rows, in a sort that spills, and drops those that cancel.
#pragma once

#include "base/row_id_set.h"
#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "index/sorter.h"
#include "table/schema.h"

namespace lakelet {

class NetRows {
 public:
  /// Rows that SQL calls equal in the fields of `key` come out together. `equality` says which whole rows are equal.
  NetRows(Workspace& workspace, const Fields& fields, const FieldIds& key = {}, Equality equality = Equality::exact);

  /// Adds `rows`, which start with the fields. Rows whose ids, in the last column, are in `except` are left out.
  void add(DataChunk& rows, Weight weight, const RowIdSet* except = nullptr);
  /// Adds `rows` with one weight for each.
  void add_weighted(DataChunk& rows, const Weight* weights);

  /// Calls `visit(key, row, weight)` for each row whose weight is not zero, and leaves none behind. The key and the row
  /// are encoded, and come in the order of those bytes.
  template <class Visit>
  void drain(Visit&& visit) {
    sorter_.drain([&](const Entry& entry) {
      const ByteView key = key_.empty() ? ByteView() : leading_values(entry.key, key_.size());
      visit(key, entry.key.substr(key.size()), entry.weight);
    });
  }

 private:
  template <class WeightOf>
  void add_rows(DataChunk& rows, WeightOf weight_of);

  idx_t columns_;
  std::vector<idx_t> key_;
  Equality equality_;
  Sorter sorter_;
};

}  // namespace lakelet
