// A few rows, stored column by column in the row encoding. Writing and reading them costs microseconds where a
// Parquet file costs a millisecond, and they can travel in a commit's record.
//
// The data is the columns, one after another. Its `checksums` extent lists them:
// varint(field id) varint(size) checksum, for each.
#pragma once

#include "columnar/column_file.h"
#include "columnar/workspace.h"
#include "store/checked_file.h"

namespace lakelet {

class PackedWriter {
 public:
  explicit PackedWriter(Fields fields) : fields_(std::move(fields)), columns_(fields_.size()) {}

  void append(DataChunk& rows);
  std::size_t size_bytes() const;

  /// Gives back the rows so far, so that they can be written as Parquet when they have grown too many.
  void replay(const std::function<void(DataChunk&)>& visit) const;
  CheckedFile finish(Extents& extents) const;

 private:
  Fields fields_;
  std::vector<ByteBuffer> columns_;
  std::uint64_t rows_ = 0;
};

/// Reads every column, and throws CorruptDataError if one is damaged.
void check_packed(Extents& extents, const CheckedFile& file);

std::unique_ptr<ColumnFile> open_packed(Workspace& workspace, const CheckedFile& file, std::uint64_t rows);

}  // namespace lakelet
