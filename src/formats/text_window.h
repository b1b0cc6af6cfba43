// The part of a text file that is being split into records, as UTF-8, and the line that it starts on.
#pragma once

#include "base/bytes.h"
#include "formats/decoded_text.h"

namespace lakelet {

class TextWindow {
 public:
  /// Skips a byte-order mark, and refuses a file whose first bytes show that it is not text.
  TextWindow(const SourceFile& file, const FileSettings& settings, Cancellation& cancellation);

  /// Good until `extend`.
  ByteView text() const { return buffer_.view().substr(start_); }
  /// Whether the text runs to the end of the file.
  bool is_last() const { return is_last_; }
  /// From 1. A line ends in LF, CR LF or CR.
  std::uint64_t line() const { return line_; }

  /// Adds to the text, for a record that does not end in it. InvalidInputError for bytes that cannot be decoded.
  void extend();
  /// Drops the first `count` bytes, which hold `line_ends` line ends.
  void consume(std::size_t count, std::uint64_t line_ends) {
    start_ += count;
    line_ += line_ends;
  }

  /// Blames the line of that byte of the text.
  [[noreturn]] void fail(std::size_t offset, const std::string& problem, const std::string& hint) const;

  /// Tells of a byte-order mark that names another encoding than UTF-8.
  void describe(std::vector<std::string>& notices) const;

 private:
  [[noreturn]] void refuse_encoding(const DecodedText::Fault& fault);

  const SourceFile& file_;
  const FileSettings& settings_;
  Cancellation& cancellation_;
  DecodedText bytes_;
  ByteBuffer buffer_;
  std::size_t start_ = 0;
  bool is_last_ = false;
  std::uint64_t line_ = 1;
};

std::uint64_t count_line_ends(ByteView text);

}  // namespace lakelet
