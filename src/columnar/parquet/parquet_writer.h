// Writes one Parquet file into the lake, with field ids, small pages, an index of them, and checksums.
#pragma once

#include "columnar/field.h"
#include "columnar/workspace.h"
#include "store/checked_file.h"

namespace lakelet {

class ParquetWriter {
 public:
  /// If it `may_end_soon`, its first row groups are small where they have much text. Other threads and the disk can
  /// then start on them, and do not all wait for the last row.
  ParquetWriter(Workspace& workspace, const Fields& fields, bool may_end_soon);
  ParquetWriter(const ParquetWriter&) = delete;
  ParquetWriter& operator=(const ParquetWriter&) = delete;
  ~ParquetWriter();

  /// Adds the rows, and returns whether they ended a row group.
  bool append(DataChunk& rows);
  CheckedFile finish();

 private:
  class RowGroup;
  class File;

  Workspace& workspace_;
  Fields stored_fields_;
  unsigned small_row_groups_;
  std::unique_ptr<File> file_;
  /// One row group is written while the next is gathered.
  std::unique_ptr<RowGroup> gathered_;
  std::unique_ptr<RowGroup> written_;
  Job writing_;
};

}  // namespace lakelet
