// The unit in which a run is read and checksummed:
//
//   block = entry* offset* count      offsets and count are 16 bits wide, or 32 in a block of over 65,535 bytes
//   entry = varint(key size * 2 + has value) key signed_varint(weight) [varint(value size) value]
#pragma once

#include <vector>

#include "index/run.h"

namespace lakelet {

inline void write_entry(const Entry& entry, ByteBuffer& out) {
  char* at = out.room(entry.key.size() + entry.value.size());
  at = write_varint(entry.key.size() * 2 + (entry.value.empty() ? 0 : 1), at);
  copy_bytes(entry.key, at);
  at = write_varint(zigzag(entry.weight), at + entry.key.size());
  if (!entry.value.empty()) {
    at = write_varint(entry.value.size(), at);
    copy_bytes(entry.value, at);
  }
  out.end_at(at + entry.value.size());
}

/// `read_key` and `read_entry` check nothing, so they are only for entries that this process wrote.
inline ByteView read_key(const char* at) {
  const std::uint64_t header = read_varint(at);
  return {at, header / 2};
}

inline Entry read_entry(const char* at) {
  const std::uint64_t header = read_varint(at);
  Entry entry{.key = {at, header / 2}, .value = {}};
  at += entry.key.size();
  entry.weight = read_signed_varint(at);
  if (header % 2 != 0) {
    const std::uint64_t size = read_varint(at);
    entry.value = {at, size};
  }
  return entry;
}

class BlockBuilder {
 public:
  void add(const Entry& entry) {
    offsets_.push_back(static_cast<std::uint32_t>(bytes_.size()));
    write_entry(entry, bytes_);
  }

  std::size_t count() const { return offsets_.size(); }
  std::size_t size_bytes() const { return bytes_.size() + 2 * offsets_.size(); }
  ByteView last_key() const { return read_key(bytes_.data() + offsets_.back()); }

  /// Appends the block to `out` and starts a new one.
  void finish(ByteBuffer& out);

 private:
  ByteBuffer bytes_;
  std::vector<std::uint32_t> offsets_;
};

/// Reads a block in place. The bytes must lie in a ByteBuffer, whose padding a varint may run into. A checksum does not
/// prove that the writer was sound, so an offset that points outside the block throws CorruptDataError.
class Block {
 public:
  Block() = default;
  explicit Block(ByteView bytes);

  /// The number of entries, which is at least 1.
  std::size_t count() const { return count_; }
  ByteView key(std::size_t index) const {
    const char* at = start_of(index);
    const std::uint64_t header = read_varint(at);
    return take(at, header / 2);
  }
  Entry entry(std::size_t index) const {
    const char* at = start_of(index);
    const std::uint64_t header = read_varint(at);
    Entry entry{.key = take(at, header / 2), .value = {}, .weight = read_signed_varint(at)};
    if (header % 2 != 0) {
      const std::uint64_t size = read_varint(at);
      entry.value = take(at, size);
    }
    return entry;
  }
  /// The block that an entry of an inner block points to.
  BlockPointer child(std::size_t index) const;

  /// The first entry from `first` on whose key is not below `key`, or `count()`.
  std::size_t lower_bound(ByteView key, std::size_t first) const;

  /// Gives provisional row ids at the ends of the keys their real values. Order is kept.
  static void resolve_row_ids(char* block, std::size_t size_bytes, RowId base);
  /// Does that for one key, which lies in `block`.
  static void resolve_row_id_of(ByteView key, char* block, RowId base) {
    require(key.size() >= sizeof(RowId));
    store_big_endian(resolve_row_id(row_id_of(key), base), block + (key.data() - block) + key.size() - sizeof(RowId));
  }

 private:
  static void require(bool is_sound) {
    if (!is_sound) [[unlikely]] {
      throw_malformed();
    }
  }
  [[noreturn]] static void throw_malformed();

  const char* start_of(std::size_t index) const {
    const std::size_t start = offset(index);
    require(start < static_cast<std::size_t>(offsets_ - data_));
    return data_ + start;
  }
  ByteView take(const char*& at, std::uint64_t size_bytes) const {
    require(Int128{size_bytes} <= offsets_ - at);
    return {std::exchange(at, at + size_bytes), size_bytes};
  }
  std::size_t offset(std::size_t index) const {
    return wide_ ? load<std::uint32_t>(offsets_ + 4 * index) : load<std::uint16_t>(offsets_ + 2 * index);
  }

  const char* data_ = nullptr;
  const char* offsets_ = nullptr;
  std::size_t count_ = 0;
  bool wide_ = false;
};

/// Writes the value of an inner block's entry. That entry's key is not below any key in its child.
void write_pointer(const BlockPointer& pointer, ByteBuffer& out);

}  // namespace lakelet
