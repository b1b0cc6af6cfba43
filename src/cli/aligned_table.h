// Rows in aligned columns, for people to read.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/terminal.h"
#include "lakelet/result.h"

namespace lakelet::cli {

/// The first rows decide the columns' widths, so that a result of any size prints in bounded memory.
class AlignedTable {
 public:
  AlignedTable(const std::vector<Column>& columns, Output& output);

  void add(Result::TextRow row, Style style = Style::plain);
  /// Prints what is held back, and `summary` unless it is empty; by default, the number of rows.
  void finish(const std::optional<std::string>& summary = {});

 private:
  struct Line {
    std::vector<std::string> cells;
    Style style;
  };

  struct Layout {
    std::size_t width = 0;
    bool to_the_right = false;
  };

  void print_held_rows();
  void print(const Line& line);

  Output& output_;
  std::vector<Layout> layouts_;
  /// The header and the first rows; empty once they are printed.
  std::vector<Line> held_;
  std::uint64_t row_count_ = 0;
};

}  // namespace lakelet::cli
