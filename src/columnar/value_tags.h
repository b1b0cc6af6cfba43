// The first byte of an encoded value. Encoded values compare, as bytes, as the values do, and none starts another.
// docs/format.md has the whole encoding.
#pragma once

#include <cstdint>

namespace lakelet::value_tag {

/// Closes a string, list or struct, and so sorts before any continuation.
constexpr std::uint8_t end = 0x00;
/// Within a string, precedes a byte of 0 or 1, which is then stored plus one.
constexpr std::uint8_t escape = 0x01;

/// `small - n` and `large + n` start a negative and a positive integer of n bytes. 0 to 127 are `small + value`.
constexpr std::uint8_t small = 0x20;
constexpr std::uint8_t large = 0x9F;

constexpr std::uint8_t float32 = 0xB0;
constexpr std::uint8_t float64 = 0xB1;
constexpr std::uint8_t string = 0xC0;
constexpr std::uint8_t nested = 0xD0;
constexpr std::uint8_t null = 0xFF;

}  // namespace lakelet::value_tag
