// Applies a scan's filters to rows that a file has not filtered.
#pragma once

#include "columnar/column_file.h"

namespace lakelet {

class RowFilter {
 public:
  /// The filters are by position in `fields`. Optional ones are left out.
  RowFilter(ClientContext& context, const ColumnFilters& filters, const Fields& fields);

  /// Leaves only the rows that pass.
  void apply(DataChunk& rows);

 private:
  /// Null if every row passes.
  ExpressionPtr predicate_;
  std::optional<duckdb::ExpressionExecutor> executor_;
};

}  // namespace lakelet
