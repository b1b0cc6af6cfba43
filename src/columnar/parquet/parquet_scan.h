// Runs DuckDB's Parquet decoders over some columns and row groups of a file. It takes the file's values on trust, so a
// file that comes from outside goes through ParquetInput.
#pragma once

#include "columnar/column_file.h"
#include "columnar/parquet/parquet_footer.h"

namespace lakelet {

/// The one loop over duckdb::ParquetReader. Throws DuckDB's errors.
class ParquetScan {
 public:
  /// `file` comes from `file_to_read`. The keys of `filters` are positions in `columns`.
  ParquetScan(ClientContext& context, const duckdb::OpenFileInfo& file, const ParquetFooter& footer,
              const std::vector<idx_t>& columns, const ColumnFilters& filters = {});
  ParquetScan(const ParquetScan&) = delete;
  ParquetScan& operator=(const ParquetScan&) = delete;
  ~ParquetScan();

  /// Goes to the start of that row group. It may be called again.
  void start(idx_t row_group);
  /// Gives the next rows: the columns, and then each row's position in the file as a BIGINT. The chunk is never empty,
  /// and is valid until the next call. Null at the end of the row group, and before `start`.
  DataChunk* next();

 private:
  struct Decoders;

  ClientContext& context_;
  std::unique_ptr<Decoders> decoders_;
  DataChunk rows_;
};

}  // namespace lakelet
