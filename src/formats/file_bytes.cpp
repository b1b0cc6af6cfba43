#include "formats/file_bytes.h"

#include <zlib.h>
#include <zstd.h>

#include "lakelet/error.h"

namespace lakelet {
namespace {

namespace zstd = duckdb_zstd;

[[noreturn]] void fail_to_unpack(const SourceFile& file, ByteView problem) {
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

/// Decompresses any number of gzip members. zlib reads their headers and checks their trailers.
class GzipBytes final : public FileBytes {
 public:
  GzipBytes(const SourceFile& file, std::unique_ptr<FileBytes> packed) : file_(file), packed_(std::move(packed)) {
    constexpr int with_gzip_header = 16;
    if (inflateInit2(&stream_, MAX_WBITS + with_gzip_header) != Z_OK) throw std::bad_alloc();
  }
  GzipBytes(const GzipBytes&) = delete;
  GzipBytes& operator=(const GzipBytes&) = delete;
  ~GzipBytes() override { inflateEnd(&stream_); }

  std::size_t read(char* out, std::size_t most_bytes) override {
    const auto room = static_cast<uInt>(std::min<std::size_t>(most_bytes, std::numeric_limits<uInt>::max()));
    stream_.next_out = reinterpret_cast<Bytef*>(out);
    stream_.avail_out = room;
    while (stream_.avail_out == room) {
      if (stream_.avail_in == 0) {
        stream_.avail_in = static_cast<uInt>(packed_->read(input_.data(), input_.size()));
        stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
      }
      if (stream_.avail_in == 0 && !in_member_) return 0;
      const int outcome = inflate(&stream_, Z_NO_FLUSH);
      if (outcome == Z_MEM_ERROR) throw std::bad_alloc();
      if (outcome == Z_BUF_ERROR) fail_to_unpack(file_, "it is cut short");
      in_member_ = outcome != Z_STREAM_END;
      if (in_member_ && outcome != Z_OK)
        fail_to_unpack(file_, fmt::format("its data or its checksum is damaged ({})", stream_.msg));
      if (!in_member_) inflateReset(&stream_);
    }
    return room - stream_.avail_out;
  }

 private:
  const SourceFile& file_;
  std::unique_ptr<FileBytes> packed_;
  std::array<char, 64 << 10> input_{};
  z_stream stream_{};
  bool in_member_ = false;
};

/// Decompresses any number of zstd frames.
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
