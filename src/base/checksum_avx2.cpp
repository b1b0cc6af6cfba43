#include <immintrin.h>

#include "base/checksum.h"

// Only xxHash's own functions, which are private to this file, may use the instructions.
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#define XXH_VECTOR XXH_AVX2
#include <xxhash.h>
#pragma clang attribute pop

namespace lakelet {

Checksum checksum_with_avx2(ByteView bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace lakelet
