// The lines of a CSV file or the rows of a sheet, before it is known which is the header.
#pragma once

#include "formats/file_reader.h"

namespace lakelet {

enum class CellKind : std::uint8_t {
  spelled,
  /// A sheet stores it as a number or a date, so how the file spells those does not matter.
  stored,
  /// A sheet has it with the format Text.
  text,
  /// A sheet has it as a length of time. It is spelled as 37:00:00.
  duration,
};

struct CellRecord {
  /// The cells' text, without quotes or the spaces outside those.
  std::vector<ByteView> cells{};
  /// The kind of each cell. Empty for CSV, whose cells are all `spelled`.
  std::vector<CellKind> kinds{};
  /// The line or the sheet's row on which the record starts.
  std::uint64_t line = 0;

  std::size_t filled() const { return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, ByteView())); }
  /// The number of cells up to the last that has a value. The record must have one.
  std::size_t extent() const {
    std::size_t count = cells.size();
    while (cells[count - 1].empty()) --count;
    return count;
  }
};

class CellRecords {
 public:
  virtual ~CellRecords() = default;

  /// The next record, which is valid until the next call. Null at the end. A blank line may be left out.
  virtual const CellRecord* next() = 0;
  /// The delimiter of a CSV file. 0 for a sheet, whose rows have no fixed width.
  virtual char delimiter() const = 0;
  /// Adds notices of what was detected. Call it once all has been read.
  virtual void describe(Notices& notices) const = 0;
};

/// Both start after `skip_lines`. The arguments must outlive the result.
std::unique_ptr<CellRecords> open_csv_records(const ReadingContext& context, const SourceFile& file);
std::unique_ptr<CellRecords> open_sheet_records(const ReadingContext& context, const SourceFile& file);

}  // namespace lakelet
