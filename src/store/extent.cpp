#include "store/extent.h"

#include "base/errors.h"
#include "store/rereading.h"

namespace lakelet {

void ExtentReader::check_range(std::uint64_t offset, std::uint64_t size_bytes) const {
  if (offset > size_bytes_ || size_bytes > size_bytes_ - offset) throw_damaged(address_, "it points past its own end");
}

void ExtentReader::read_unchecked(std::uint64_t offset, std::size_t size_bytes, char* out) const {
  check_range(offset, size_bytes);
  object_->read(offset_ + offset, size_bytes, out);
}

void ExtentReader::verify(ByteView bytes, Checksum expected) const {
  if (checksum(bytes) == expected) return;
  object_->drop_cached();
  throw_damaged(address_, "a checksum does not match");
}

ByteBuffer ExtentReader::read(std::uint64_t offset, std::size_t size_bytes, Checksum expected) const {
  check_range(offset, size_bytes);
  ByteBuffer bytes;
  bytes.extend(size_bytes);
  with_one_reread([&] {
    read_unchecked(offset, size_bytes, bytes.data());
    verify(bytes.view(), expected);
  });
  return bytes;
}

ByteBuffer Extents::read(const CheckedExtent& checked) {
  return open(checked.extent).read(0, checked.extent.size_bytes, checked.checksum);
}

CheckedExtent Extents::write(ByteView bytes, const std::string& suffix) {
  const std::unique_ptr<ExtentWriter> writer = create(suffix);
  writer->append(bytes);
  return {writer->finish(), checksum(bytes)};
}

}  // namespace lakelet
