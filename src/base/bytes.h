// Byte strings, and the integer encodings that the stored formats are made of.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace lakelet {

static_assert(std::endian::native == std::endian::little, "the stored formats are read in place");

using Bytes = std::string;
using ByteView = std::string_view;
__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

inline std::uint64_t load_big_endian(const char* from) { return __builtin_bswap64(load<std::uint64_t>(from)); }

inline void store_big_endian(std::uint64_t value, char* to) {
  value = __builtin_bswap64(value);
  std::memcpy(to, &value, sizeof value);
}

/// Loads up to eight bytes as a number that orders like them among strings of the same length. The loads overlap, and
/// none branches on the bytes.
inline std::uint64_t load_up_to_eight(const char* from, std::size_t count) {
  const auto half = [&](std::size_t at) -> std::uint64_t { return __builtin_bswap32(load<std::uint32_t>(from + at)); };
  const auto byte = [&](std::size_t at) -> std::uint64_t { return static_cast<std::uint8_t>(from[at]); };
  if (count >= 4) return half(0) << 32 | half(count - 4);
  return count == 0 ? 0 : byte(0) << 16 | byte(count / 2) << 8 | byte(count - 1);
}

/// Compares like memcmp, but avoids that call for the short keys that fill an index.
inline int compare_bytes(ByteView left, ByteView right) {
  const std::size_t shared = std::min(left.size(), right.size());
  std::size_t at = 0;
  for (; at + 8 < shared; at += 8) {
    const std::uint64_t a = load_big_endian(left.data() + at);
    const std::uint64_t b = load_big_endian(right.data() + at);
    if (a != b) return a < b ? -1 : 1;
  }
  const std::uint64_t a = load_up_to_eight(left.data() + at, shared - at);
  const std::uint64_t b = load_up_to_eight(right.data() + at, shared - at);
  if (a != b) return a < b ? -1 : 1;
  return static_cast<int>(left.size() > shared) - static_cast<int>(right.size() > shared);
}

inline bool has_prefix(ByteView bytes, ByteView prefix) {
  return bytes.size() >= prefix.size() && compare_bytes({bytes.data(), prefix.size()}, prefix) == 0;
}

/// Copies like memcpy, but avoids that call for up to 32 bytes.
inline void copy_bytes(ByteView bytes, char* to) {
  const std::size_t size = bytes.size();
  const auto copy_ends = [&](std::size_t width) {
    std::memcpy(to, bytes.begin(), width);
    std::memcpy(to + size - width, bytes.end() - width, width);
  };
  if (size > 32) {
    std::memcpy(to, bytes.begin(), size);
  } else if (size >= 16) {
    copy_ends(16);
  } else if (size >= 8) {
    copy_ends(8);
  } else if (size >= 4) {
    copy_ends(4);
  } else if (size != 0) {
    copy_ends(1);
    to[size / 2] = bytes[size / 2];
  }
}

/// Writes a varint at `at`, and returns the position after it.
inline char* write_varint(std::uint64_t value, char* at) {
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
  *at++ = static_cast<char>(value);
  return at;
}
inline std::uint64_t zigzag(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63);
}

/// Grows without zeroing, and keeps spare bytes past its end so that codecs can load and store whole words.
class ByteBuffer {
 public:
  static constexpr std::size_t spare_bytes = 32;

  ByteBuffer() = default;
  ByteBuffer(ByteBuffer&& other) noexcept { *this = std::move(other); }
  ByteBuffer& operator=(ByteBuffer&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, 0);
    return *this;
  }

  char* data() { return data_.get(); }
  const char* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  ByteView view() const { return {data_.get(), size_}; }
  void clear() { size_ = 0; }

  /// Makes room for `count` more bytes and the spare ones, and says where they go. Follow with `advance`.
  char* room(std::size_t count = 0) {
    if (size_ + count + spare_bytes > capacity_) [[unlikely]] {
      grow(count);
    }
    return data_.get() + size_;
  }
  void advance(std::size_t count) { size_ += count; }
  char* extend(std::size_t count) {
    char* at = room(count);
    size_ += count;
    return at;
  }

  void append(ByteView bytes) { copy_bytes(bytes, extend(bytes.size())); }
  void assign(ByteView bytes) {
    clear();
    append(bytes);
  }
  void append_byte(std::uint8_t byte) { *extend(1) = static_cast<char>(byte); }
  template <class T>
  void append_fixed(T value) {
    std::memcpy(extend(sizeof value), &value, sizeof value);
  }
  void append_big_endian(std::uint64_t value) { store_big_endian(value, extend(8)); }
  void append_varint(std::uint64_t value) { end_at(write_varint(value, room(10))); }
  /// Appends the length as a varint, then the bytes.
  void append_sized(ByteView bytes) {
    append_varint(bytes.size());
    append(bytes);
  }
  void append_signed_varint(std::int64_t value) { append_varint(zigzag(value)); }
  /// Ends the buffer at `end`, within the space that `room` made. Use it instead of `advance`.
  void end_at(const char* end) { size_ = static_cast<std::size_t>(end - data_.get()); }

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  void grow(std::size_t count);

  std::unique_ptr<char, Free> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// The `read_` functions move `at` past what they read, which is at most ten bytes for a varint.
inline std::uint64_t read_varint(const char*& at) {
  std::uint64_t value = static_cast<std::uint8_t>(*at++);
  if (value < 0x80) [[likely]] {
    return value;
  }
  value &= 0x7F;
  for (int shift = 7;; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*at++);
    value |= static_cast<std::uint64_t>(byte & 0x7F) << shift;
    if (byte < 0x80 || shift == 63) return value;
  }
}
inline std::int64_t read_signed_varint(const char*& at) {
  const std::uint64_t value = read_varint(at);
  return static_cast<std::int64_t>((value >> 1) ^ (0 - (value & 1)));
}
inline ByteView read_sized(const char*& at) {
  const std::size_t size = read_varint(at);
  return {std::exchange(at, at + size), size};
}

template <class T>
T read_fixed(const char*& at) {
  return load<T>(std::exchange(at, at + sizeof(T)));
}

std::string to_hex(ByteView bytes);
/// Throws std::invalid_argument for anything but pairs of hex digits.
Bytes from_hex(std::string_view text);

}  // namespace lakelet
