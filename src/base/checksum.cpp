#include "base/checksum.h"

#include <xxhash.h>

namespace lakelet {

Checksum checksum(ByteView bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::array<char, 16> fingerprint(ByteView bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  std::array<char, 16> result{};
  store_big_endian(hash.high64, result.data());
  store_big_endian(hash.low64, result.data() + 8);
  return result;
}

}  // namespace lakelet
