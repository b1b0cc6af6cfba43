#include "base/row_id_set.h"

#include "base/errors.h"

namespace lakelet {

std::vector<RowId> RowIdSet::to_vector() const {
  std::vector<RowId> ids(size());
  if (!ids.empty()) roaring64_bitmap_to_uint64_array(ids_.get(), ids.data());
  return ids;
}

void RowIdSet::write(ByteBuffer& out) {
  roaring64_bitmap_run_optimize(ids_.get());
  const std::size_t size_bytes = roaring64_bitmap_portable_size_in_bytes(ids_.get());
  out.append_varint(size_bytes);
  roaring64_bitmap_portable_serialize(ids_.get(), out.extend(size_bytes));
}

RowIdSet RowIdSet::read(const char*& at) {
  const ByteView bytes = read_sized(at);
  RowIdSet set(roaring64_bitmap_portable_deserialize_safe(bytes.data(), bytes.size()));
  invariant(set.ids_ != nullptr, "a set of row ids that passed its checksum can be read");
  return set;
}

RowIdProbe::RowIdProbe(const RowIdSet& ids) : ids_(ids.to_vector()), maybe_(std::bit_ceil(32 * ids_.size() + 1)) {
  for (const RowId id : ids_) maybe_[id & (maybe_.size() - 1)] = true;
}

}  // namespace lakelet
