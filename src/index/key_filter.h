// A Bloom filter of what a segment's keys start with, so that a probe passes over most runs without reading a block.
// It is 64-bit words. A key's checksum picks one by its high half, and five bits in it by its low 30 bits.
// A very large segment has none, since the largest run holds most keys anyway.
#pragma once

#include <span>

#include "columnar/row_decoder.h"
#include "index/run.h"

namespace lakelet {

class KeyFilter {
 public:
  /// A filter is read whole, which past this many keys costs a new process more than the probes that it saves.
  static constexpr std::size_t most_keys = 1 << 18;

  /// What a filter holds for the keys that such a probe looks for.
  static Checksum hash_of(ByteView probe, ProbeKind kind) {
    return checksum(kind == ProbeKind::key ? probe : leading_values(probe, 1));
  }

  static void write(std::span<const Checksum> keys, ByteBuffer& out) {
    constexpr std::size_t keys_per_word = 5;
    const std::size_t words = keys.size() / keys_per_word + 1;
    char* filter = out.extend(words * sizeof(Word));
    std::fill_n(filter, words * sizeof(Word), 0);
    for (const Checksum key : keys) {
      const Word word = load<Word>(filter + place_of(key, words)) | bits_of(key);
      std::memcpy(filter + place_of(key, words), &word, sizeof word);
    }
  }

  static bool may_hold(ByteView filter, Checksum key) {
    return (load<Word>(filter.data() + place_of(key, filter.size() / sizeof(Word))) & bits_of(key)) == bits_of(key);
  }

 private:
  using Word = std::uint64_t;

  static std::size_t place_of(Checksum key, std::size_t words) { return ((key >> 32) * words >> 32) * sizeof(Word); }
  static Word bits_of(Checksum key) {
    Word bits = 0;
    for (int shift = 0; shift < 30; shift += 6) bits |= Word{1} << (key >> shift & 63);
    return bits;
  }
};

}  // namespace lakelet
