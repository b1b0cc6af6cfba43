// What a workbook's sheets share.
#pragma once

#include "formats/xlsx/archive.h"
#include "formats/xlsx/number_format.h"

namespace lakelet::xlsx {

struct SheetEntry {
  std::string name;
  std::string part;
  bool is_hidden = false;
};

struct Workbook {
  /// The worksheets. Sheets that are only a chart are left out.
  std::vector<SheetEntry> sheets{};
  std::vector<std::string> shared_texts{};
  /// The number formats, indexed by a cell's style.
  std::vector<NumberFormat> formats{};
  bool counts_from_1904 = false;
  /// Whether it asks to be calculated on loading, as libraries do that write 0 for the values of formulas.
  bool awaits_calculation = false;

  static Workbook read(WorkbookArchive& archive);
};

/// Gathers a text from its runs, without its phonetic reading.
class RichText {
 public:
  void open(ByteView name) { is_phonetic_ = is_phonetic_ || name == "rPh"; }
  void close(ByteView name, const std::string& text);
  std::string take() { return std::exchange(text_, {}); }

 private:
  std::string text_;
  bool is_phonetic_ = false;
};

/// Undoes escapes such as _x000D_.
std::string unescape_text(ByteView text);

/// XML allows white space around a value that is not text.
ByteView without_white_space(ByteView text);
std::optional<std::uint64_t> whole_number(ByteView text);
/// Parses a boolean, which some programs write as 1 and others as true.
std::optional<bool> truth_value(ByteView text);

}  // namespace lakelet::xlsx
