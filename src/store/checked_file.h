// Checksums for a file whose format has none of ours, such as Parquet. They cover small blocks, so a narrow read stays
// narrow, and lie in an extent of their own: varint(block size), then eight bytes for each block.
#pragma once

#include "base/cache.h"
#include "store/extent.h"

namespace lakelet {

struct CheckedFile {
  Extent data;
  CheckedExtent checksums;
};

class CheckedFileWriter {
 public:
  CheckedFileWriter(Extents& extents, std::unique_ptr<ExtentWriter> data);

  void append(ByteView bytes);
  CheckedFile finish();

 private:
  Extents& extents_;
  std::unique_ptr<ExtentWriter> data_;
  ByteBuffer partial_block_;
  ByteBuffer checksums_;
};

/// A copy shares the open object but not the last block read, so each thread takes its own.
class CheckedFileReader {
 public:
  CheckedFileReader(Extents& extents, Cache& cache, const CheckedFile& file);

  std::uint64_t size_bytes() const { return data_.size_bytes(); }
  void read(std::uint64_t offset, std::size_t size_bytes, char* out);

 private:
  void read_blocks(std::uint64_t offset, std::size_t size_bytes, char* out) const;

  ExtentReader data_;
  bool verifies_;
  std::shared_ptr<const ByteBuffer> table_;
  const char* checksums_ = nullptr;
  std::size_t block_bytes_ = 0;
  /// Parquet's headers are read a few bytes at a time.
  Bytes last_block_;
  std::uint64_t last_block_offset_ = UINT64_MAX;
};

}  // namespace lakelet
