#include "base/bytes.h"

#include <stdexcept>
#include <tuple>

namespace lakelet {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";

}  // namespace

void ByteBuffer::grow(std::size_t count) {
  const std::size_t capacity = std::max({size_ + count + spare_bytes, capacity_ * 2, std::size_t{128}});
  // This moves the pages of a large buffer, where a copy would have to fault in new ones.
  auto* larger = static_cast<char*>(std::realloc(data_.get(), capacity));
  if (larger == nullptr) throw std::bad_alloc();
  std::ignore = data_.release();
  data_.reset(larger);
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
