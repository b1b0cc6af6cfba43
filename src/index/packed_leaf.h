// A shorter form of a leaf whose keys repeat their starts, as those of an index on a foreign key do:
//
//   leaf  = entry* 0 0                       no plain block ends in two zeros
//   entry = sizes suffix | 255 varint(shared size) varint(suffix size) signed_varint(weight) suffix
//
// A key is the first bytes of the one before it, and then its suffix. The short form has the weight 1, and the two
// sizes in the halves of a byte. Such a leaf is unpacked whenever it is read, which pays only if a probe reads many
// entries.
#pragma once

#include "index/block.h"

namespace lakelet {

/// Appends the packed form of a plain block to `out`. Returns false instead unless its keys are short, have no
/// values, and mostly share their first `probed_values` values with the key before.
bool pack_leaf(ByteView plain, unsigned probed_values, ByteBuffer& out);

inline bool is_packed_leaf(ByteView block) {
  return block.ends_with(ByteView("\0\0", 2)) && block.size() <= UINT16_MAX;
}

/// Replaces `plain` by the plain form. `packed` must lie in a ByteBuffer. Throws CorruptDataError if it is malformed.
void unpack_leaf(ByteView packed, ByteBuffer& plain);

}  // namespace lakelet
