// The lines of a CSV file or the rows of a sheet, before it is known which is the header.
#pragma once

#include "connectors/files/file_reader.h"

namespace lakelet {

struct CellRecord {
  /// Without their quotes, or the spaces outside those.
  std::vector<ByteView> cells{};
  /// For each cell, whether a sheet stores it as a number or a date, so that no habit of spelling applies. May be
  /// empty.
  std::vector<bool> is_stored{};
  /// Where it starts.
  std::uint64_t line = 0;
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
