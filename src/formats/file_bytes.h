// A file's bytes from start to end, unpacked if they are gzip or zstd.
#pragma once

#include "formats/source_file.h"

namespace lakelet {

class FileBytes {
 public:
  virtual ~FileBytes() = default;

  /// Returns how many bytes it stored, which is 0 only at the end. Throws InvalidInputError for an archive that is cut
  /// short or damaged, where DuckDB's own reader would just end early.
  virtual std::size_t read(char* out, std::size_t most_bytes) = 0;
};

/// `file` must outlive the result.
std::unique_ptr<FileBytes> open_bytes(const SourceFile& file);

/// What a file's first bytes show it to be, such as "Parquet". Null if it may be text, plain or compressed.
const char* binary_kind(const SourceFile& file);

}  // namespace lakelet
