#include "base/bytes.h"

#include <stdexcept>

namespace lakelet {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";

}  // namespace

void ByteBuffer::grow(std::size_t count) {
  const std::size_t capacity = std::max({size_ + count + spare_bytes, capacity_ * 2, std::size_t{128}});
  auto larger = std::make_unique_for_overwrite<char[]>(capacity);
  std::copy_n(data_.get(), size_, larger.get());
  data_ = std::move(larger);
  capacity_ = capacity;
}

std::string to_hex(ByteView bytes) {
  std::string text;
  text.reserve(bytes.size() * 2);
  for (const char byte : bytes) {
    text += hex_digits[static_cast<std::uint8_t>(byte) >> 4];
    text += hex_digits[byte & 15];
  }
  return text;
}

Bytes from_hex(std::string_view text) {
  if (text.size() % 2 != 0 || text.find_first_not_of(hex_digits) != std::string_view::npos) {
    throw std::invalid_argument("not hexadecimal: " + std::string(text));
  }
  Bytes bytes;
  for (std::size_t at = 0; at < text.size(); at += 2) {
    bytes += static_cast<char>(hex_digits.find(text[at]) * 16 + hex_digits.find(text[at + 1]));
  }
  return bytes;
}

}  // namespace lakelet
