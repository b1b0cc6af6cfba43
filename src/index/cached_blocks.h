// The parts of a segment that stay in the lake's cache once they have been read: its inner blocks and its Bloom filter.
#pragma once

#include "base/cache.h"
#include "index/block.h"

namespace lakelet {

/// What a probe without a filter reads. A filter is read only for probes that would together cost as much as it does,
/// so that a few keys stay cheap in a large run.
constexpr std::uint64_t unfiltered_probe_bytes = 2048;

/// The `find` functions give null unless the `read` function has been called. Row ids in a block are resolved.
std::shared_ptr<const ByteBuffer> find_inner_block(Cache& cache, const Segment& segment, const BlockPointer& pointer);
std::shared_ptr<const ByteBuffer> read_inner_block(Cache& cache, const ExtentReader& reader, const Segment& segment,
                                                   const BlockPointer& pointer);

std::shared_ptr<const ByteBuffer> find_filter(Cache& cache, const Segment& segment);
std::shared_ptr<const ByteBuffer> read_filter(Cache& cache, const ExtentReader& reader, const Segment& segment);

}  // namespace lakelet
