// Tells a table's header from the titles above it.
#pragma once

#include <deque>

#include "formats/grid/records.h"

namespace lakelet {

/// One of the first records of a file that have a value.
struct BufferedRecord {
  /// Owns the text that the record's cells point into.
  std::vector<std::string> texts;
  CellRecord record;
  bool is_after_gap;
  std::uint64_t empty_rows_above;
};

/// How many of the records come before the header. Throws InvalidInputError if two could be the header.
std::size_t count_titles(const ReadingContext& context, const SourceFile& file, const std::deque<BufferedRecord>& held);

/// The first cell of a record that shows it to be data, and so hardly a header: a number or a date. Years, dates and
/// the numbers from 0 on are names if they head columns of other values.
std::optional<ByteView> find_value_cell(const ReadingContext& context, const std::deque<BufferedRecord>& held,
                                        std::size_t index);

}  // namespace lakelet
