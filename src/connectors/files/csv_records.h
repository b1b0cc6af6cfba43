// Splits CSV into records and cells. DuckDB's reader is not used: it neither tells a row's line nor takes mixed line
// ends, and its sniffer skips lines that do not fit its guess.
#pragma once

#include <deque>

#include "connectors/files/text_window.h"

namespace lakelet {

class CsvRecords {
 public:
  /// Passes over `skip_lines`, and settles the delimiter.
  CsvRecords(const SourceFile& file, const FileSettings& settings, Cancellation& cancellation);

  /// Moves to the next record; a blank line is one with an empty cell. False at the end.
  bool next();

  /// Without their quotes, or the spaces outside those. Good until the next call.
  const std::vector<ByteView>& cells() const { return cells_; }
  /// Where the record starts.
  std::uint64_t line() const { return line_; }
  char delimiter() const { return delimiter_; }

 private:
  void skip_line();
  char detect_delimiter() const;
  bool is_padding(char letter) const { return (letter == ' ' || letter == '\t') && letter != delimiter_; }
  /// These give up where the window may end before the record does.
  bool split();
  bool take_quoted(ByteView text, std::size_t& at, std::uint64_t& line_ends);

  const FileSettings& settings_;
  TextWindow window_;
  char delimiter_ = ',';
  /// By byte.
  std::array<bool, 256> ends_cell_{};
  std::vector<ByteView> cells_;
  /// The text of cells that held a doubled quote.
  std::deque<std::string> unescaped_;
  std::uint64_t line_ = 0;
};

}  // namespace lakelet
