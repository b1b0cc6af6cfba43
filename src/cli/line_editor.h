// Reads lines from a terminal through libedit, with editing, completion, and a history that is kept between runs.
#pragma once

#include <histedit.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace lakelet::cli {

class LineEditor {
 public:
  /// `words` gives what Tab can complete.
  explicit LineEditor(std::function<std::vector<std::string>()> words);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;

  /// Reads a line, with its line end. Returns nothing after Ctrl-D or a signal.
  std::optional<std::string> read(const std::string& prompt);
  void remember(const std::string& entry);

 private:
  static LineEditor& of(EditLine* editor);
  unsigned char complete();

  std::function<std::vector<std::string>()> words_;
  std::string prompt_;
  /// The path of the history file. Empty if there is no place for one.
  std::string history_file_;
  std::unique_ptr<History, decltype(&history_end)> history_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_;
};

}  // namespace lakelet::cli
