// The lines of a CSV file or the rows of a sheet, before it is known which is the header.
#pragma once

#include "formats/file_reader.h"

namespace lakelet {

enum class CellKind : std::uint8_t {
  spelled,
  /// A sheet has it as a number or a date, so how the file spells those does not matter.
  stored,
  /// A sheet has it with the format Text.
  text,
  /// A sheet has it as a length of time. It is spelled as 37:00:00.
  duration,
};

struct CellRecord {
  /// Without their quotes, or the spaces outside those.
  std::vector<ByteView> cells{};
  /// Empty for CSV.
  std::vector<CellKind> kinds{};
  /// Where it starts.
  std::uint64_t line = 0;

  std::size_t filled() const { return cells.size() - static_cast<std::size_t>(std::ranges::count(cells, ByteView())); }
  /// Up to its last value, which it must have.
  std::size_t extent() const {
    std::size_t count = cells.size();
    while (cells[count - 1].empty()) --count;
    return count;
  }
};

class CellRecords {
 public:
  virtual ~CellRecords() = default;

  /// Good until the next call; null at the end. A blank line may be left out.
  virtual const CellRecord* next() = 0;
  /// 0 for a sheet, whose rows have no fixed width.
  virtual char delimiter() const = 0;
  /// Tells what was detected, once all has been read.
  virtual void describe(Notices& notices) const = 0;
};

/// Both start after `skip_lines`. The arguments must outlive the result.
std::unique_ptr<CellRecords> open_csv_records(const ReadingContext& context, const SourceFile& file);
std::unique_ptr<CellRecords> open_sheet_records(const ReadingContext& context, const SourceFile& file);

}  // namespace lakelet
