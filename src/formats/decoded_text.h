// A text file's bytes as UTF-8. An encoding is never guessed, since nearly any bytes are text in most of them.
#pragma once

#include "formats/file_bytes.h"

struct UConverter;

namespace lakelet {

class DecodedText final : public FileBytes {
 public:
  /// The first bytes that are not text in the file's encoding.
  struct Fault {
    /// The decoded text between the end of what `read` returned and those bytes.
    std::string text_before;
    Bytes bytes;
  };

  /// A byte-order mark names the file's encoding. Without one it is `encoding`, or UTF-8 if that is empty.
  DecodedText(std::unique_ptr<FileBytes> bytes, const std::string& encoding);

  /// If some bytes cannot be decoded, the text ends before them and `fault` describes them.
  std::size_t read(char* out, std::size_t most_bytes) override;

  const std::optional<Fault>& fault() const { return fault_; }
  const std::string& encoding() const { return encoding_; }
  bool has_byte_order_mark() const { return has_byte_order_mark_; }

 private:
  using Converter = std::unique_ptr<UConverter, void (*)(UConverter*)>;

  static Converter open_converter(const std::string& encoding);
  void fill();
  Fault describe_fault() const;

  std::unique_ptr<FileBytes> bytes_;
  ByteBuffer buffer_;
  /// The part of the buffer that has not been converted yet.
  ByteView raw_;
  bool is_last_ = false;
  std::string encoding_;
  bool has_byte_order_mark_ = false;
  Converter from_;
  Converter to_;
  /// ICU converts through UTF-16, and keeps here what it has yet to write.
  std::array<char16_t, 1024> pivot_{};
  char16_t* pivot_start_ = pivot_.data();
  char16_t* pivot_end_ = pivot_.data();
  bool has_ended_ = false;
  std::optional<Fault> fault_;
};

bool is_encoding(const std::string& name);

}  // namespace lakelet
