// The order of the rows in a sink's files, and the tag that says which part of that order a file holds.
//
// A row's key is its exact encoding. After the first 64 bytes of a longer one comes its checksum, so that a short bound
// tells rows apart however alike they start.
#pragma once

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "connectors/delta/log/actions.h"

namespace lakelet::delta {

/// Gives the keys of a chunk's rows. The chunk must outlive it.
class RowKeys {
 public:
  explicit RowKeys(DataChunk& rows) : encoder_(rows, rows.ColumnCount(), Equality::exact) {}

  /// The result is valid until the next call.
  ByteView of(idx_t row);

 private:
  RowEncoder encoder_;
  ByteBuffer key_;
};

void add_row_of_key(ByteView key, RowBuffer& rows);

struct KeyRange {
  /// The range of a file whose keys run from `first` to `last`.
  static KeyRange between(ByteView first, ByteView last);
  /// Reads the range from the file's tag. Gives none for a file that another tool wrote.
  static std::optional<KeyRange> of(const FileAction& file);
  void tag(FileAction& file) const;

  /// Whether `key` is not above every key of the file.
  bool reaches(ByteView key) const { return key.substr(0, high.size()) <= high; }

  /// Prefixes of the file's first and last key.
  Bytes low;
  Bytes high;
  std::uint64_t rows = 0;
  std::uint64_t key_bytes = 0;
};

}  // namespace lakelet::delta
