// Standard input, output and error. Whatever reaches a terminal from here has no control codes but Lakelet's own.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "cli/progress.h"

namespace lakelet::cli {

enum class Style : std::uint8_t { plain, bold, faint, good, warning, bad };

/// Buffers standard output. Once its reader has gone, as `head` does, text is dropped without complaint.
class Output {
 public:
  Output();

  /// Writes data, which a pipe gets unchanged. The style shows on a terminal, unless NO_COLOR is set.
  void write(std::string_view text, Style style = Style::plain);
  /// Writes a message, escaping control codes even for a pipe, since it may be shown later. Ends it with a line break.
  void write_lines(std::string_view text, Style style = Style::plain);
  /// Throws StorageError if the text cannot be written.
  void flush();
  void discard() { buffer_.clear(); }
  /// Like `discard`, and ends the line if a part of it has gone out, so that what follows starts on its own.
  void abandon() { buffer_ = is_within_line_ ? "\n" : ""; }
  bool reader_gone() const { return reader_gone_; }

  /// These two go to standard error.
  void print_error(const std::string& message, const std::string& hint);
  void print_remark(const std::string& text);

  Progress& progress() { return progress_; }

 private:
  bool is_terminal_;
  bool has_colour_;
  std::string buffer_;
  bool reader_gone_ = false;
  bool is_within_line_ = false;
  Progress progress_;
};

std::string read_standard_input();

}  // namespace lakelet::cli
