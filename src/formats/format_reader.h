// The interface of a file format. To add a format, give it a FileFormat, a name in `file_format_names` and in
// python/lakelet/connectors/file_source.py, and its extensions in `format_by_extension`. The compiler then shows the
// switches that need a case. A format whose rows are cells of text needs only a CellRecords, which grid.cpp chooses.
#pragma once

#include "formats/file_reader.h"

namespace lakelet {

/// One pass over a file: call either `survey` or `read`, and only once.
class FormatReader {
 public:
  virtual ~FormatReader() = default;

  virtual Shape survey(Notices& notices) = 0;
  /// Gives rows of `columns`, matched by name.
  virtual void read(const Fields& columns, const RowVisitor& visit) = 0;
};

/// The arguments must outlive the result.
std::unique_ptr<FormatReader> open_grid_reader(const ReadingContext& context, const SourceFile& file);
std::unique_ptr<FormatReader> open_json_reader(const ReadingContext& context, const SourceFile& file);
std::unique_ptr<FormatReader> open_parquet_reader(const ReadingContext& context, const SourceFile& file);

/// Gathers rows that are written one at a time into chunks.
class RowBatch {
 public:
  RowBatch(const Fields& columns, const RowVisitor& visit) : rows_(types_of(columns)), visit_(visit) {}

  /// Where the next row goes: `column(i)`, at `row()`.
  Vector& column(std::size_t index) { return rows_.data[index]; }
  idx_t row() const { return lines_.size(); }

  void end_row(std::uint64_t line) {
    lines_.push_back(line);
    if (lines_.size() == chunk_rows) flush();
  }
  void flush() {
    rows_.SetCardinality(lines_.size());
    if (!lines_.empty()) visit_(rows_, lines_);
    rows_.Reset();
    lines_.clear();
  }

 private:
  OwnedChunk rows_;
  std::vector<std::uint64_t> lines_;
  const RowVisitor& visit_;
};

}  // namespace lakelet
