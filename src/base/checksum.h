// Hashes of bytes. They are part of the stored format: XXH3 with no seed.
#pragma once

#include <array>
#include <cstdint>

#include "base/bytes.h"

namespace lakelet {

using Checksum = std::uint64_t;

Checksum checksum(ByteView bytes);

/// Wide enough to stand for the bytes themselves. Big-endian.
std::array<char, 16> fingerprint(ByteView bytes);

}  // namespace lakelet
