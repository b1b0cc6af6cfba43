// Hashes of bytes. They are part of the stored format: XXH3 with no seed.
#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"

namespace lakelet {

using Checksum = std::uint64_t;

Checksum checksum(ByteView bytes);
/// Gives the same in half the time, on a processor that has AVX2. `checksum` calls it where it can.
Checksum checksum_with_avx2(ByteView bytes);

/// A 128-bit hash in big-endian order, which is wide enough to stand for the bytes themselves.
std::array<char, 16> fingerprint(ByteView bytes);

/// The `fingerprint` of bytes that come in pieces.
class RunningFingerprint {
 public:
  RunningFingerprint();

  void append(ByteView bytes);
  std::string hex() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace lakelet
