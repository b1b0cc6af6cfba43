#include "base/checksum.h"

#include <xxhash.h>

namespace lakelet {
namespace {

std::array<char, 16> to_bytes(const XXH128_hash_t& hash) {
  std::array<char, 16> result{};
  store_big_endian(hash.high64, result.data());
  store_big_endian(hash.low64, result.data() + 8);
  return result;
}

}  // namespace

Checksum checksum(ByteView bytes) {
  if (bytes.size() > XXH3_MIDSIZE_MAX && __builtin_cpu_supports("avx2")) return checksum_with_avx2(bytes);
  return XXH3_64bits(bytes.data(), bytes.size());
}

std::array<char, 16> fingerprint(ByteView bytes) { return to_bytes(XXH3_128bits(bytes.data(), bytes.size())); }

struct RunningFingerprint::State : XXH3_state_t {};

RunningFingerprint::RunningFingerprint() : state_(std::make_shared<State>()) { XXH3_128bits_reset(state_.get()); }

void RunningFingerprint::append(ByteView bytes) { XXH3_128bits_update(state_.get(), bytes.data(), bytes.size()); }

std::string RunningFingerprint::hex() const {
  const auto bytes = to_bytes(XXH3_128bits_digest(state_.get()));
  return to_hex({bytes.data(), bytes.size()});
}

}  // namespace lakelet
