#include "store/checked_file.h"

#include "store/rereading.h"

namespace lakelet {
namespace {

constexpr std::size_t written_block_bytes = 2 << 10;
constexpr std::size_t most_ahead_bytes = 64 << 10;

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
  if (size_bytes >= most_ahead_bytes + 2 * block_bytes_) {
    const std::size_t head = (block_bytes_ - offset % block_bytes_) % block_bytes_;
    const std::size_t whole = (size_bytes - head) / block_bytes_ * block_bytes_;
    read(offset, head, out);
    read_blocks(offset + head, whole, out + head);
    read(offset + head + whole, size_bytes - head - whole, out + head + whole);
  } else if (size_bytes != 0) {
    if (!windows_[current_].holds(offset, size_bytes)) load_window(offset, size_bytes);
    windows_[current_].view(offset, size_bytes).copy(out, size_bytes);
  }
}

ByteView CheckedFileReader::view(std::uint64_t offset, std::size_t size_bytes) {
  Window& window = windows_[current_];
  if (!window.holds(offset, size_bytes)) {
    data_.check_range(offset, size_bytes);
    move_window(window, offset, offset + size_bytes);
  }
  return window.view(offset, size_bytes);
}

void CheckedFileReader::load_window(std::uint64_t offset, std::size_t size_bytes) {
  constexpr std::size_t most_windows = 32;
  data_.check_range(offset, size_bytes);
  std::optional<std::size_t> continued;
  for (current_ = 0; current_ < windows_.size(); ++current_) {
    const Window& window = windows_[current_];
    if (offset < window.offset || offset > window.end()) continue;
    if (offset + size_bytes <= window.end()) return;
    continued = current_;
  }
  current_ = continued ? *continued : started_windows_++ % most_windows;
  if (current_ == windows_.size()) windows_.emplace_back();

  Window& window = windows_[current_];
  window.streak_bytes = continued ? window.streak_bytes + window.bytes.size() : 0;
  // Reading ahead by a quarter of what was read in a row bounds the waste when the streak ends.
  move_window(window, offset, offset + size_bytes + std::min(window.streak_bytes / 4, most_ahead_bytes));
}

void CheckedFileReader::move_window(Window& window, std::uint64_t offset, std::uint64_t end) const {
  end = std::min((end + block_bytes_ - 1) / block_bytes_ * block_bytes_, data_.size_bytes());
  const std::uint64_t first = offset - offset % block_bytes_;
  const std::size_t kept = first >= window.offset && first < window.end() ? window.end() - first : 0;
  if (kept != 0 && first != window.offset)
    std::memmove(window.bytes.data(), window.bytes.data() + (first - window.offset), kept);
  window.bytes.clear();
  window.bytes.advance(kept);
  window.offset = first;
  read_blocks(first + kept, end - first - kept, window.bytes.room(end - first - kept));
  window.bytes.advance(end - first - kept);
}

void CheckedFileReader::read_blocks(std::uint64_t offset, std::size_t size_bytes, char* out) const {
  with_one_reread([&] {
    data_.read_unchecked(offset, size_bytes, out);
    for (std::size_t done = 0; verifies_ && done < size_bytes; done += block_bytes_) {
      const auto expected = load<Checksum>(checksums_ + (offset + done) / block_bytes_ * sizeof(Checksum));
      data_.verify(ByteView(out, size_bytes).substr(done, block_bytes_), expected);
    }
  });
}

}  // namespace lakelet
