#include "store/staged.h"

#include "base/concurrency/call_scope.h"
#include "lakelet/error.h"

namespace lakelet {

Staged::~Staged() {
  if (kept_ || !lease_->is_in_own_process()) return;
  try {
    const CleanUpScope cleaning_up;
    store_->remove(key_);
  } catch (const LakeletError&) {
    return;  // No record names it, so garbage collection will take it.
  }
}

Extent Payload::add(const Extent& extent) {
  if (!extent.staged) return extent;
  const auto [place, is_new] = offsets_.emplace(extent.staged.get(), extent.key.empty() ? size_bytes_ : 0);
  if (is_new) {
    (extent.key.empty() ? pieces_ : objects_).push_back(extent.staged);
    size_bytes_ += extent.staged->size_bytes();
  }
  return {extent.key, place->second + extent.offset, extent.size_bytes};
}

void Payload::append_to(ByteBuffer& record) const {
  record.room(size_bytes_);
  for (const auto& staged : pieces_) record.append(staged->piece());
}

}  // namespace lakelet
