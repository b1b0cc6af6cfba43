// The part of a text file that is being split into records, as UTF-8, and the line that it starts on.
#pragma once

#include "base/bytes.h"
#include "formats/decoded_text.h"

namespace lakelet {

class TextWindow {
 public:
  /// Skips a byte-order mark, and refuses a file whose first bytes show that it is not text.
  TextWindow(const SourceFile& file, const FileSettings& settings, Cancellation& cancellation);

  /// The text that has not been consumed yet. It is valid until `extend`.
  ByteView text() const { return buffer_.view().substr(start_); }
  /// Whether the text runs to the end of the file.
  bool is_last() const { return is_last_; }
  /// The line that the text starts on, from 1. A line ends in LF, CR LF or CR.
  std::uint64_t line() const { return line_; }

  /// Reads more, for a record that does not end in the text. Throws InvalidInputError if that cannot be decoded.
  void extend();
  /// Drops the first `count` bytes, which hold `line_ends` line ends.
  void consume(std::size_t count, std::uint64_t line_ends) {
    start_ += count;
    line_ += line_ends;
  }

  /// Throws an InvalidInputError that names the line of the byte at `offset` in the text.
  [[noreturn]] void fail(std::size_t offset, const std::string& problem, const std::string& hint) const;

  /// Adds a notice if a byte-order mark names another encoding than UTF-8.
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
