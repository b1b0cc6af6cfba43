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
  /// Without those that are only a chart.
  std::vector<SheetEntry> sheets{};
  std::vector<std::string> shared_texts{};
  /// By a cell's style.
  std::vector<NumberFormat> formats{};
  bool counts_from_1904 = false;
  /// As a library leaves one whose formulas it could not calculate, with 0 for their values.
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
/// Programs differ in whether they write 1 or true.
std::optional<bool> truth_value(ByteView text);

}  // namespace lakelet::xlsx
