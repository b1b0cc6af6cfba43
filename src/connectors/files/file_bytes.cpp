#include "connectors/files/file_bytes.h"

#include <miniz.hpp>

#include "lakelet/error.h"

namespace lakelet {
namespace {

namespace miniz = duckdb_miniz;

constexpr ByteView gzip_magic = "\x1f\x8b";

class PlainBytes final : public FileBytes {
 public:
  PlainBytes(std::unique_ptr<ObjectReader> file, std::uint64_t size_bytes)
      : file_(std::move(file)), size_bytes_(size_bytes) {}

  std::size_t read(char* out, std::size_t most_bytes) override {
    const std::size_t count = std::min<std::uint64_t>(most_bytes, size_bytes_ - offset_);
    file_->read(offset_, count, out);
    offset_ += count;
    return count;
  }

 private:
  std::unique_ptr<ObjectReader> file_;
  std::uint64_t size_bytes_;
  std::uint64_t offset_ = 0;
};

/// RFC 1952: any number of members, each a header, a deflate stream, and the checksum and size of what it holds.
class GzipBytes final : public FileBytes {
 public:
  GzipBytes(const SourceFile& file, std::unique_ptr<FileBytes> packed) : file_(file), packed_(std::move(packed)) {}
  GzipBytes(const GzipBytes&) = delete;
  GzipBytes& operator=(const GzipBytes&) = delete;
  ~GzipBytes() override { miniz::mz_inflateEnd(&stream_); }

  std::size_t read(char* out, std::size_t most_bytes) override {
    while (true) {
      if (!in_member_) {
        if (!has_input()) return 0;
        start_member();
      }
      if (!has_input()) fail("it is cut short");
      auto* const first = reinterpret_cast<unsigned char*>(out);
      stream_.next_out = first;
      stream_.avail_out = static_cast<unsigned>(most_bytes);
      const int outcome = miniz::mz_inflate(&stream_, miniz::MZ_NO_FLUSH);
      if (outcome != miniz::MZ_OK && outcome != miniz::MZ_STREAM_END) fail("its data is damaged");
      const std::size_t count = most_bytes - stream_.avail_out;
      checksum_ = miniz::mz_crc32(checksum_, first, count);
      if (outcome == miniz::MZ_STREAM_END) end_member();
      if (count != 0) return count;
    }
  }

 private:
  [[noreturn]] void fail(const char* problem) const {
    throw InvalidInputError(fmt::format("{} cannot be unpacked: {}", file_.name, problem),
                            "copy or download it again, or wait until it is complete");
  }

  bool has_input() {
    if (stream_.avail_in == 0) {
      stream_.avail_in = static_cast<unsigned>(packed_->read(input_.data(), input_.size()));
      stream_.next_in = reinterpret_cast<const unsigned char*>(input_.data());
    }
    return stream_.avail_in != 0;
  }

  /// A little-endian number.
  std::uint32_t take(unsigned bytes) {
    std::uint32_t value = 0;
    for (unsigned i = 0; i < bytes; ++i, --stream_.avail_in) {
      if (!has_input()) fail("it is cut short");
      value |= std::uint32_t{*stream_.next_in++} << (8 * i);
    }
    return value;
  }

  void start_member() {
    constexpr std::uint32_t magic_and_deflate = 0x08'8B'1F;
    constexpr std::uint32_t has_checksum = 2;
    constexpr std::uint32_t has_extra = 4;
    constexpr std::uint32_t has_name = 8;
    constexpr std::uint32_t has_comment = 16;
    const auto skip = [&](std::uint32_t bytes) {
      for (; bytes != 0; --bytes) take(1);
    };
    if (take(3) != magic_and_deflate) fail("part of it is not gzip");
    const std::uint32_t flags = take(1);
    skip(6);
    if ((flags & has_extra) != 0) skip(take(2));
    for (const std::uint32_t has_text : {has_name, has_comment}) {
      for (bool more = (flags & has_text) != 0; more;) more = take(1) != 0;
    }
    if ((flags & has_checksum) != 0) skip(2);
    if (miniz::mz_inflateInit2(&stream_, -MZ_DEFAULT_WINDOW_BITS) != miniz::MZ_OK) throw std::bad_alloc();
    checksum_ = 0;
    in_member_ = true;
  }

  void end_member() {
    const auto size_bytes = static_cast<std::uint32_t>(stream_.total_out);
    miniz::mz_inflateEnd(&stream_);
    in_member_ = false;
    if (take(4) != checksum_ || take(4) != size_bytes) fail("its checksum is wrong");
  }

  const SourceFile& file_;
  std::unique_ptr<FileBytes> packed_;
  std::array<char, 64 << 10> input_{};
  miniz::mz_stream stream_{};
  miniz::mz_ulong checksum_ = 0;
  bool in_member_ = false;
};

}  // namespace

std::unique_ptr<FileBytes> open_bytes(const SourceFile& file) {
  std::unique_ptr<ObjectReader> opened = file.open();
  Bytes start(std::min<std::uint64_t>(gzip_magic.size(), file.stamp.size_bytes), '\0');
  opened->read(0, start.size(), start.data());
  auto bytes = std::make_unique<PlainBytes>(std::move(opened), file.stamp.size_bytes);
  if (start == gzip_magic) return std::make_unique<GzipBytes>(file, std::move(bytes));
  return bytes;
}

}  // namespace lakelet
