// Standard input, output and error.
#pragma once

#include <string>
#include <string_view>

namespace lakelet::cli {

/// Buffers standard output. Once its reader has gone, as `head` does, text is dropped without complaint.
class Output {
 public:
  void write(std::string_view text);
  /// Ends `text` with a line break if it has none.
  void write_lines(std::string_view text);
  /// Throws StorageError if the text cannot be written.
  void flush();

  bool reader_gone() const { return reader_gone_; }

 private:
  std::string buffer_;
  bool reader_gone_ = false;
};

std::string read_standard_input();

void print_error(const std::string& message, const std::string& hint);

}  // namespace lakelet::cli
