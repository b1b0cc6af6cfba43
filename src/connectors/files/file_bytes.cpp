#include "connectors/files/file_bytes.h"

#include <zstd.h>

#include <miniz.hpp>

#include "lakelet/error.h"

namespace lakelet {
namespace {

namespace miniz = duckdb_miniz;
namespace zstd = duckdb_zstd;

[[noreturn]] void fail_to_unpack(const SourceFile& file, const char* problem) {
  throw InvalidInputError(fmt::format("{} cannot be unpacked: {}", file.name, problem),
                          "copy or download it again, or wait until it is complete");
}

Bytes first_bytes(const SourceFile& file, const ObjectReader& opened) {
  Bytes start(std::min<std::uint64_t>(8, file.stamp.size_bytes), '\0');
  opened.read(0, start.size(), start.data());
  return start;
}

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
  [[noreturn]] void fail(const char* problem) const { fail_to_unpack(file_, problem); }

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

/// Any number of frames.
class ZstdBytes final : public FileBytes {
 public:
  ZstdBytes(const SourceFile& file, std::unique_ptr<FileBytes> packed)
      : file_(file), packed_(std::move(packed)), stream_(zstd::ZSTD_createDStream(), zstd::ZSTD_freeDStream) {
    if (!stream_) throw std::bad_alloc();
  }

  std::size_t read(char* out, std::size_t most_bytes) override {
    zstd::ZSTD_outBuffer output{};
    output.dst = out;
    output.size = most_bytes;
    while (output.pos == 0) {
      if (unread_.pos == unread_.size) unread_ = {input_.data(), packed_->read(input_.data(), input_.size()), 0};
      if (unread_.size == 0 && !in_frame_) return 0;
      const std::size_t outcome = zstd::ZSTD_decompressStream(stream_.get(), &output, &unread_);
      if (zstd::ZSTD_isError(outcome) != 0) fail_to_unpack(file_, zstd::ZSTD_getErrorName(outcome));
      in_frame_ = outcome != 0;
      if (in_frame_ && unread_.size == 0 && output.pos == 0) fail_to_unpack(file_, "it is cut short");
    }
    return output.pos;
  }

 private:
  const SourceFile& file_;
  std::unique_ptr<FileBytes> packed_;
  std::unique_ptr<zstd::ZSTD_DStream, decltype(&zstd::ZSTD_freeDStream)> stream_;
  std::array<char, 64 << 10> input_{};
  zstd::ZSTD_inBuffer unread_{};
  bool in_frame_ = false;
};

}  // namespace

std::unique_ptr<FileBytes> open_bytes(const SourceFile& file) {
  std::unique_ptr<ObjectReader> opened = file.open();
  const Bytes start = first_bytes(file, *opened);
  auto bytes = std::make_unique<PlainBytes>(std::move(opened), file.stamp.size_bytes);
  if (start.starts_with("\x1F\x8B")) return std::make_unique<GzipBytes>(file, std::move(bytes));
  // pzstd starts with a frame that is to be skipped.
  if (start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("P*M\x18"))
    return std::make_unique<ZstdBytes>(file, std::move(bytes));
  return bytes;
}

const char* binary_kind(const SourceFile& file) {
  const Bytes start = first_bytes(file, *file.open());
  if (start.starts_with("PK\x03\x04")) return "a zip archive or an Excel workbook";
  if (start.starts_with("\xD0\xCF\x11\xE0")) return "an old .xls workbook, or one with a password";
  if (start.starts_with("PAR1\x15")) return "Parquet";
  if (start.starts_with("%PDF-")) return "PDF";
  const bool is_bzip2 = start.size() == 8 && start.starts_with("BZh") && start.ends_with("1AY&");
  return is_bzip2 || start.starts_with(
                         "\xFD"
                         "7zXZ")
             ? "packed with bzip2 or xz"
             : nullptr;
}

}  // namespace lakelet
