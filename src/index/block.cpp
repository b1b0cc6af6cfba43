#include "index/block.h"

#include "base/errors.h"

namespace lakelet {

void BlockBuilder::finish(ByteBuffer& out) {
  offsets_.push_back(static_cast<std::uint32_t>(offsets_.size()));
  const bool wide = size_bytes() > UINT16_MAX;
  out.append(bytes_.view());
  if (wide) {
    out.append({reinterpret_cast<const char*>(offsets_.data()), offsets_.size() * sizeof(std::uint32_t)});
  } else {
    char* at = out.extend(offsets_.size() * sizeof(std::uint16_t));
    for (const std::uint32_t& offset : offsets_) std::memcpy(std::exchange(at, at + 2), &offset, 2);
  }
  bytes_.clear();
  offsets_.clear();
}

Block::Block(ByteView bytes) : data_(bytes.data()), wide_(bytes.size() > UINT16_MAX) {
  const std::size_t width = wide_ ? 4 : 2;
  require(bytes.size() > width);
  offsets_ = bytes.data() + bytes.size() - width;
  count_ = offset(0);
  require(count_ != 0 && count_ * width < bytes.size() - width);
  offsets_ -= count_ * width;
}

void Block::throw_malformed() { throw_damaged("a block of an index", "it points outside itself"); }

BlockPointer Block::child(std::size_t index) const {
  const ByteView value = entry(index).value;
  require(!value.empty());
  const char* at = value.data();
  const BlockPointer pointer{read_varint(at), read_varint(at), read_fixed<Checksum>(at)};
  require(at == value.data() + value.size());
  return pointer;
}

std::size_t Block::lower_bound(ByteView key, std::size_t first) const {
  std::size_t end = count_;
  // Sorted probes mostly land just past the previous one.
  for (std::size_t step = 1; first != 0 && first + step <= end; step *= 4) {
    if (compare_bytes(this->key(first + step - 1), key) >= 0) {
      end = first + step - 1;
      break;
    }
    first += step;
  }
  while (first < end) {
    const std::size_t middle = first + (end - first) / 2;
    if (compare_bytes(this->key(middle), key) < 0) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

void Block::resolve_row_ids(char* block, std::size_t size_bytes, RowId base) {
  const Block parsed({block, size_bytes});
  for (std::size_t i = 0; i < parsed.count(); ++i) resolve_row_id_of(parsed.key(i), block, base);
}

void write_pointer(const BlockPointer& pointer, ByteBuffer& out) {
  out.append_varint(pointer.offset);
  out.append_varint(pointer.size_bytes);
  out.append_fixed(pointer.checksum);
}

}  // namespace lakelet
