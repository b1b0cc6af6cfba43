// XXH3 compiled for AVX2, which gives the same checksums in half the time.
#pragma once

#include "base/checksum.h"

namespace lakelet {

/// Only for a processor that has those instructions.
Checksum checksum_with_avx2(ByteView bytes);

}  // namespace lakelet
