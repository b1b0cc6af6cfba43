// Reads what pandas says in a Parquet footer about the index of the frame that it wrote.
#pragma once

#include "columnar/parquet/parquet_footer.h"

namespace lakelet {

/// A RangeIndex, whose values no column holds.
struct RangeIndex {
  std::string name;
  std::int64_t start = 0;
  std::int64_t step = 1;
};

struct PandasIndex {
  /// `columns` are the file's, in their final types.
  PandasIndex(const ParquetFooter& footer, const std::vector<ParquetColumn>& columns);

  /// The name that `reset_index` would give each unnamed level, by its position in `columns`.
  std::map<idx_t, std::string> renamed;
  /// The positions of the unnamed levels of integers, which only number the rows.
  std::set<idx_t> row_number_columns;
  /// The frame's RangeIndex, if that has a name and so is data.
  std::optional<RangeIndex> range;
};

}  // namespace lakelet
