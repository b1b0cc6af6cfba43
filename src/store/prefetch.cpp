#include "store/prefetch.h"

#include "store/spill_file.h"

namespace lakelet {

bool Prefetch::is_stored(const Extent& extent) { return !extent.key.empty() && !SpillFile::holds(extent); }

void Prefetch::add(const Extent& extent, std::uint64_t offset, std::uint64_t size_bytes) {
  if (!is_useful_ || !is_stored(extent) || offset >= extent.size_bytes) return;
  ranges_.push_back({extent.key, extent.offset + offset, std::min(size_bytes, extent.size_bytes - offset)});
}

void Prefetch::run() {
  if (!ranges_.empty()) store_.prefetch(std::exchange(ranges_, {}));
}

}  // namespace lakelet
