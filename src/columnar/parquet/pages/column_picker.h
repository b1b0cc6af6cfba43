// Reads chosen rows of a column chunk that Lakelet wrote, from just the pages that hold them.
#pragma once

#include <span>

#include "columnar/parquet/pages/page.h"
#include "store/checked_file.h"

namespace lakelet {

/// Where a chunk's pages are.
struct PageIndex {
  PageIndex(CheckedFileReader& file, const duckdb_parquet::ColumnChunk& chunk);

  /// The first row and the file offset of each page. Both lists have one more item, for where the last page ends.
  std::vector<std::uint64_t> first_rows;
  std::vector<std::uint64_t> offsets;
};

class ColumnPicker {
 public:
  ColumnPicker(CheckedFileReader& file, const duckdb_parquet::ColumnMetaData& chunk,
               std::shared_ptr<const PageIndex> pages)
      : file_(file), chunk_(chunk), pages_(std::move(pages)) {}

  /// Reads `rows`, which ascend and count from the row group's start. `out` is flat, and has the column's stored type.
  void pick(std::span<const std::uint64_t> rows, Vector& out);
  /// Calls `visit(offset, end)` for each range of the file that picking those rows reads.
  void list_reads(std::span<const std::uint64_t> rows,
                  const std::function<void(std::uint64_t, std::uint64_t)>& visit) const;

 private:
  template <class Visit>
  void for_each_page(std::span<const std::uint64_t> rows, Visit visit) const;
  ByteView read_page(std::uint64_t offset, std::uint64_t end, PageHeader& header);
  /// Like `read_page`, but it may stop after the row of that number in the page. Gives where the levels start.
  const char* read_page_until(std::size_t page, std::size_t row, PageType type, PageHeader& header);
  void read_dictionary(PageType type);
  void pick_from_page(std::size_t page, std::span<const std::uint64_t> rows, Vector& out, idx_t first);

  CheckedFileReader& file_;
  const duckdb_parquet::ColumnMetaData& chunk_;
  std::shared_ptr<const PageIndex> pages_;
  ByteBuffer decompressed_;
  ByteBuffer dictionary_;
  /// Where each of the dictionary's values starts, if the column is text.
  std::vector<const char*> texts_;
};

}  // namespace lakelet
