// XXH3 compiled for AVX2, which gives the same checksums in half the time.
#pragma once

#include "base/checksum.h"

namespace lakelet {

/// Call it only if the processor has AVX2.
Checksum checksum_with_avx2(ByteView bytes);

}  // namespace lakelet
