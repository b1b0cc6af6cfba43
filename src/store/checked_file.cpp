#include "store/checked_file.h"

#include "base/errors.h"

namespace lakelet {
namespace {

constexpr std::size_t written_block_bytes = 16 << 10;

}  // namespace

CheckedFileWriter::CheckedFileWriter(Extents& extents, std::unique_ptr<ExtentWriter> data)
    : extents_(extents), data_(std::move(data)) {
  checksums_.append_varint(written_block_bytes);
}

void CheckedFileWriter::append(ByteView bytes) {
  data_->append(bytes);
  while (!bytes.empty()) {
    const ByteView part = bytes.substr(0, written_block_bytes - partial_block_.size());
    bytes.remove_prefix(part.size());
    if (part.size() == written_block_bytes) {
      checksums_.append_fixed(checksum(part));
      continue;
    }
    partial_block_.append(part);
    if (partial_block_.size() == written_block_bytes) {
      checksums_.append_fixed(checksum(partial_block_.view()));
      partial_block_.clear();
    }
  }
}

CheckedFile CheckedFileWriter::finish() {
  if (!partial_block_.empty()) checksums_.append_fixed(checksum(partial_block_.view()));
  return {data_->finish(), extents_.write(checksums_.view(), ".sums")};
}

CheckedFileReader::CheckedFileReader(Extents& extents, Cache& cache, const CheckedFile& file)
    : data_(extents.open(file.data)),
      verifies_(extents.verifies_files),
      table_(cache.find<ByteBuffer>(file.checksums.checksum, file.data.size_bytes)) {
  if (!table_) {
    table_ = std::make_shared<const ByteBuffer>(extents.read(file.checksums));
    cache.insert(file.checksums.checksum, file.data.size_bytes, table_, table_->size());
  }
  checksums_ = table_->data();
  block_bytes_ = read_varint(checksums_);
}

void CheckedFileReader::read(std::uint64_t offset, std::size_t size_bytes, char* out) {
  if (offset + size_bytes > data_.size_bytes()) throw_damaged(data_.address(), "it points past its own end");
  while (size_bytes > 0) {
    const std::size_t skipped = offset % block_bytes_;
    std::size_t count = size_bytes - size_bytes % block_bytes_;
    if (skipped == 0 && count != 0 && offset != last_block_offset_) {
      read_blocks(offset, count, out);
    } else {
      if (offset - skipped != last_block_offset_) {
        last_block_offset_ = UINT64_MAX;
        last_block_.resize(std::min(block_bytes_, data_.size_bytes() - (offset - skipped)));
        read_blocks(offset - skipped, last_block_.size(), last_block_.data());
        last_block_offset_ = offset - skipped;
      }
      count = last_block_.copy(out, size_bytes, skipped);
    }
    offset += count;
    out += count;
    size_bytes -= count;
  }
}

void CheckedFileReader::read_blocks(std::uint64_t offset, std::size_t size_bytes, char* out) const {
  data_.read_unchecked(offset, size_bytes, out);
  for (std::size_t done = 0; verifies_ && done < size_bytes; done += block_bytes_) {
    const auto expected = load<Checksum>(checksums_ + (offset + done) / block_bytes_ * sizeof(Checksum));
    data_.verify(ByteView(out, size_bytes).substr(done, block_bytes_), expected);
  }
}

}  // namespace lakelet
