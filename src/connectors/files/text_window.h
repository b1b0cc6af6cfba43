// The part of a UTF-8 file that is being split into records, and the line that it starts on.
#pragma once

#include "base/bytes.h"
#include "connectors/files/file_bytes.h"

namespace lakelet {

class TextWindow {
 public:
  /// Skips a byte-order mark, and refuses a file whose first bytes show that it is not UTF-8 text.
  TextWindow(const SourceFile& file, Cancellation& cancellation);

  /// Good until `extend`.
  ByteView text() const { return buffer_.view().substr(start_); }
  /// Whether the text runs to the end of the file.
  bool is_last() const { return is_last_; }
  /// From 1. A line ends in LF, CR LF or CR.
  std::uint64_t line() const { return line_; }

  /// Adds to the text, for a record that does not end in it.
  void extend();
  /// Drops the first `count` bytes, which hold `line_ends` line ends. InvalidInputError unless they are UTF-8.
  void consume(std::size_t count, std::uint64_t line_ends);

  /// Blames the line of that byte of the text.
  [[noreturn]] void fail(std::size_t offset, const std::string& problem, const std::string& hint) const;

 private:
  const SourceFile& file_;
  Cancellation& cancellation_;
  std::unique_ptr<FileBytes> bytes_;
  ByteBuffer buffer_;
  std::size_t start_ = 0;
  bool is_last_ = false;
  std::uint64_t line_ = 1;
};

std::uint64_t count_line_ends(ByteView text);

/// What a file that starts so is, such as "UTF-16 text"; null if it may be UTF-8 text.
const char* foreign_encoding(ByteView start);

constexpr ByteView byte_order_mark = "\xEF\xBB\xBF";

}  // namespace lakelet
