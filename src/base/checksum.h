// Hashes of bytes. They are part of the stored format: XXH3 with no seed.
#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"

namespace lakelet {

using Checksum = std::uint64_t;

Checksum checksum(ByteView bytes);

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
