// Parquet's encodings of integers: bit packing, its hybrid with runs, and deltas. The readers go straight to one value,
// and read only what these writers wrote, from a ByteBuffer.
#pragma once

#include <span>

#include "base/bytes.h"

namespace lakelet {

/// Appends each value as `width` bits, the lowest first, and pads with zeros to `padded_count` values.
template <class Value>
void pack_bits(std::span<const Value> values, std::size_t padded_count, unsigned width, ByteBuffer& out) {
  const std::size_t size_bytes = (padded_count * width + 7) / 8;
  char* at = out.extend(size_bytes);
  char* const end = at + size_bytes;
  std::uint64_t word = 0;
  unsigned used = 0;
  for (const std::uint64_t value : values) {
    word |= value << used;
    used += width;
    if (used < 64) continue;
    std::memcpy(std::exchange(at, at + sizeof word), &word, sizeof word);
    used -= 64;
    word = used == 0 ? 0 : value >> (width - used);
  }
  std::memcpy(at, &word, sizeof word);
  if (at + sizeof word < end) std::fill(at + sizeof word, end, 0);
}

inline std::uint64_t unpack_bits(const char* packed, std::size_t index, unsigned width) {
  const std::size_t bit = index * width;
  if (width <= 56) return (load<std::uint64_t>(packed + bit / 8) >> (bit % 8)) & ((std::uint64_t{1} << width) - 1);
  return static_cast<std::uint64_t>(load<UInt128>(packed + bit / 8) >> (bit % 8)) & (UINT64_MAX >> (64 - width));
}

/// Appends the values in the hybrid of runs and bit packing that Parquet calls RLE.
void write_hybrid(std::span<const std::uint16_t> values, unsigned width, ByteBuffer& out);

class HybridReader {
 public:
  HybridReader(const char* at, unsigned width) : next_(at), width_(width) {}

  /// Gives the value at `index`, which must not be below the last call's.
  std::uint64_t at(std::size_t index) {
    while (index >= end_) next_run();
    return unpack_bits(run_, is_packed_ ? index - first_ : 0, width_);
  }
  /// Whether a new reader can give the value at `index` without going past `limit`. It reads nothing past that either.
  bool reaches(std::size_t index, const char* limit) const;
  /// Whether the first `count` values are one run of the same value.
  bool repeats_first(std::size_t count) {
    at(0);
    return !is_packed_ && end_ >= count;
  }

 private:
  void next_run();

  const char* next_;
  unsigned width_;
  const char* run_ = nullptr;
  bool is_packed_ = false;
  std::size_t first_ = 0;
  std::size_t end_ = 0;
};

/// Appends the values as DELTA_BINARY_PACKED. If `is_narrow`, they are 32-bit values with their signs extended, and
/// their deltas wrap at 32 bits.
void write_deltas(std::span<const std::uint64_t> values, bool is_narrow, ByteBuffer& out);

class DeltaReader {
 public:
  explicit DeltaReader(const char* at);

  /// Gives the value at `index`, which must not be below the last call's. Of a narrow value, only the low 32 bits
  /// count.
  std::uint64_t at(std::size_t index);
  /// As for a HybridReader.
  bool reaches(std::size_t index, const char* limit) const;

 private:
  /// The miniblock of the next delta, or the header of its block.
  const char* next_;
  const char* widths_ = nullptr;
  std::uint64_t least_delta_ = 0;
  std::size_t index_ = 0;
  std::uint64_t value_ = 0;
};

}  // namespace lakelet
