// Writes one Parquet file into the lake, with field ids and checksums.
#pragma once

#include <future>

#include "columnar/field.h"
#include "columnar/workspace.h"
#include "store/checked_file.h"

namespace duckdb {
class ParquetWriter;
}

namespace lakelet {

class ParquetWriter {
 public:
  ParquetWriter(Workspace& workspace, const Fields& fields);
  ParquetWriter(const ParquetWriter&) = delete;
  ParquetWriter& operator=(const ParquetWriter&) = delete;
  ~ParquetWriter();

  /// Whether these rows ended a row group.
  bool append(DataChunk& rows);
  CheckedFile finish();

 private:
  void encode(duckdb::ColumnDataCollection& rows);
  void write_row_group(bool in_background);

  Workspace& workspace_;
  Fields stored_fields_;
  CheckedFileWriter file_;
  std::unique_ptr<duckdb::FileSystem> file_system_;
  std::unique_ptr<duckdb::ParquetWriter> writer_;
  std::unique_ptr<duckdb::ColumnDataCollection> row_group_;
  /// One row group is encoded while the next is gathered. Last, so that it ends before what it uses.
  std::future<void> encoding_;
};

}  // namespace lakelet
