// The table among a file's records: a header, and rows of its width. Titles above it and lines with no value are passed
// over.
#pragma once

#include "formats/grid/header_choice.h"

namespace lakelet {

class Grid {
 public:
  /// `outline`, if given, is what an earlier Grid found in the same file.
  Grid(const ReadingContext& context, const SourceFile& file, const std::optional<GridOutline>& outline = {});

  /// The outline gains a column if a late row is the first with a value under no name. Only a new Grid reads that.
  const GridOutline& outline() const { return outline_; }
  /// The header's names, which may repeat. Empty for a file with no value.
  const std::vector<std::string>& names() const { return names_; }
  char delimiter() const { return records_->delimiter(); }

  /// Moves to the next row. False at the end.
  bool next();
  /// Like `next`, but for a row that is only counted, and so may have any width.
  bool skip();

  /// A cell of the current row. It is empty if the row ends before it.
  ByteView cell(std::size_t column) const {
    return positions_[column] < row_->cells.size() ? row_->cells[positions_[column]] : ByteView();
  }
  CellKind kind(std::size_t column) const {
    return positions_[column] < row_->kinds.size() ? row_->kinds[positions_[column]] : CellKind::spelled;
  }
  std::uint64_t line() const { return row_->line; }

  /// Adds notices of what was detected and skipped. Call it once all has been read.
  void describe(Notices& notices) const;

 private:
  const CellRecord* next_with_values();
  void buffer_first_records();
  void read_header();
  void find_unnamed_columns();
  bool repeats_header() const;
  std::string first_place() const;
  void check_width();
  [[noreturn]] void fail(const std::string& problem, const std::string& hint) const;

  const FileSettings& settings_;
  const SourceFile& file_;
  std::unique_ptr<CellRecords> records_;
  std::deque<BufferedRecord> held_;
  std::size_t next_held_ = 0;
  const CellRecord* row_ = nullptr;

  std::vector<std::string> names_;
  /// Each column's position in a record, and the positions that have neither a name nor, so far, a value.
  std::vector<std::size_t> positions_;
  std::vector<std::size_t> unnamed_;
  /// The header's record. Null if the file has no header.
  const CellRecord* header_ = nullptr;
  std::uint64_t first_line_ = 0;
  std::size_t row_width_ = 0;

  GridOutline outline_;
  bool met_blank_ = false;
  std::uint64_t empty_rows_ = 0;
  std::uint64_t repeated_headers_ = 0;
};

}  // namespace lakelet
