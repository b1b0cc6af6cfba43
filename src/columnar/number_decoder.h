// Decodes single numbers of row_encoder.h. Each function moves `at` past its value, which must not be NULL. The bytes
// must lie in a ByteBuffer, since whole words are loaded.
#pragma once

#include "base/bytes.h"
#include "columnar/duckdb.h"
#include "columnar/value_tags.h"

namespace lakelet {

inline hugeint_t to_hugeint(Int128 value) {
  return {static_cast<std::int64_t>(value >> 64), static_cast<std::uint64_t>(value)};
}

inline std::uint8_t tag_at(const char* at) { return static_cast<std::uint8_t>(*at); }

/// How many bytes follow an integer's tag.
inline unsigned integer_size(std::uint8_t tag) {
  if (tag < value_tag::small) return value_tag::small - tag;
  return tag > value_tag::large ? tag - value_tag::large : 0;
}

/// Decodes an integer of at most eight bytes, and gives its lowest 64 bits.
inline std::uint64_t decode_integer(const char*& at) {
  const std::uint8_t tag = tag_at(at++);
  const unsigned size = integer_size(tag);
  if (size == 0) return tag - value_tag::small;
  const std::uint64_t word = load_big_endian(std::exchange(at, at + size));
  const unsigned unused_bits = 64 - 8 * size;
  return tag > value_tag::large ? word >> unused_bits : ~(~word >> unused_bits);
}

/// Decodes any integer, and gives its 128 bits.
inline UInt128 decode_wide(const char*& at) {
  const std::uint8_t tag = tag_at(at);
  if (integer_size(tag) == 0) return decode_integer(at);
  UInt128 bits = tag < value_tag::small ? ~UInt128{0} : 0;
  for (const char* end = ++at + integer_size(tag); at != end; ++at) bits = (bits << 8) | tag_at(at);
  return bits;
}

template <class Bits>
Bits decode_float(const char*& at) {
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  const auto ordered = static_cast<Bits>(load_big_endian(at + 1) >> (64 - 8 * sizeof(Bits)));
  at += 1 + sizeof(Bits);
  return (ordered & sign) != 0 ? ordered ^ sign : static_cast<Bits>(~ordered);
}

/// Gives the bits of a double. It also decodes a float or an integer, since the column may have been widened after the
/// value was stored.
inline std::uint64_t decode_double(const char*& at) {
  if (tag_at(at) == value_tag::float64) return decode_float<std::uint64_t>(at);
  return std::bit_cast<std::uint64_t>(tag_at(at) == value_tag::float32
                                          ? std::bit_cast<float>(decode_float<std::uint32_t>(at))
                                          : static_cast<double>(static_cast<std::int64_t>(decode_integer(at))));
}

}  // namespace lakelet
