// A text file's bytes as UTF-8.
#pragma once

#include "connectors/files/file_bytes.h"

struct UConverter;

namespace lakelet {

/// What cannot be decoded comes out as a byte that is not UTF-8, so that whoever counts the lines can refuse it.
class DecodedText final : public FileBytes {
 public:
  /// With no `encoding`, it is UTF-16 or UTF-32 if it starts so, and else the first byte above ASCII tells UTF-8 from
  /// Windows-1252.
  DecodedText(std::unique_ptr<FileBytes> bytes, const std::string& encoding);

  std::size_t read(char* out, std::size_t most_bytes) override;

  /// Its name, once it has been found to be another than UTF-8.
  const std::string& detected() const { return detected_; }

 private:
  void fill();
  void start_converter(const std::string& encoding);
  std::size_t pass(char* out, std::size_t count);
  std::size_t convert(char* out, std::size_t most_bytes);

  using Converter = std::unique_ptr<UConverter, void (*)(UConverter*)>;

  std::unique_ptr<FileBytes> bytes_;
  Bytes buffer_;
  /// What is left of the buffer.
  ByteView raw_;
  bool is_last_ = false;
  bool is_decided_ = false;
  std::string detected_;
  Converter from_;
  Converter to_;
  std::array<char16_t, 1024> pivot_{};
  char16_t* pivot_start_ = pivot_.data();
  char16_t* pivot_end_ = pivot_.data();
  /// After an error, the text before it is still in the pivot.
  bool is_draining_ = false;
  bool has_failed_ = false;
  bool has_ended_ = false;
};

bool is_encoding(const std::string& name);

}  // namespace lakelet
