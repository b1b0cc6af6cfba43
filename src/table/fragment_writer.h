// Writes a stream of rows as fragments: one packed one if they are few, else Parquet files.
#pragma once

#include "columnar/packed_file.h"
#include "columnar/parquet_writer.h"
#include "table/fragment.h"

namespace lakelet {

enum class RowIds : std::uint8_t { consecutive, stored };

class FragmentWriter {
 public:
  FragmentWriter(Workspace& workspace, const Fields& fields, RowIds row_ids);

  /// The fields, then the row ids.
  void append(DataChunk& rows);
  Fragments finish();

 private:
  void append_parquet(DataChunk& rows);
  void finish_fragment();

  Workspace& workspace_;
  Fields stored_fields_;
  RowIds row_ids_;
  Fragment fragment_;
  std::optional<PackedWriter> packed_;
  std::optional<ParquetWriter> parquet_;
  Fragments finished_;
};

}  // namespace lakelet
