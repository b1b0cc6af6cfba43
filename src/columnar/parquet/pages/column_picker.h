// Reads chosen rows of a column chunk that Lakelet wrote, from just the pages that hold them.
#pragma once

#include <span>

#include "columnar/parquet/pages/page.h"
#include "store/checked_file.h"

namespace lakelet {

/// Where a chunk's pages are.
struct PageIndex {
  PageIndex(CheckedFileReader& file, const duckdb_parquet::ColumnChunk& chunk);

  /// Each has one more at the end, for where the last page ends.
  std::vector<std::uint64_t> first_rows;
  std::vector<std::uint64_t> offsets;
};

class ColumnPicker {
 public:
  ColumnPicker(CheckedFileReader& file, const duckdb_parquet::ColumnMetaData& chunk,
               std::shared_ptr<const PageIndex> pages)
      : file_(file), chunk_(chunk), pages_(std::move(pages)) {}

  /// `rows` ascend, and count from the start of the row group. `out` is flat, and has the column's type in the file.
  void pick(std::span<const std::uint64_t> rows, Vector& out);

 private:
  ByteView read_page(std::uint64_t offset, std::uint64_t end, PageHeader& header);
  void read_dictionary(PageType type);
  void pick_from_page(std::size_t page, std::span<const std::uint64_t> rows, Vector& out, idx_t first);

  CheckedFileReader& file_;
  const duckdb_parquet::ColumnMetaData& chunk_;
  std::shared_ptr<const PageIndex> pages_;
  ByteBuffer decompressed_;
  ByteBuffer dictionary_;
  /// For text: where each of the dictionary's values starts.
  std::vector<const char*> texts_;
};

}  // namespace lakelet
