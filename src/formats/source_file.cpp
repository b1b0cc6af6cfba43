#include "formats/source_file.h"

#include <xxhash.h>

#include "lakelet/error.h"

namespace lakelet {
namespace {

constexpr std::int64_t nanos_per_second = 1'000'000'000;

// The kernel stamps files from a clock that moves every 10 ms at worst. FAT and some network file systems keep only
// whole seconds, or even ones.
bool is_racy(const FileStamp& stamp) {
  const std::int64_t tick_nanos = stamp.changed_nanos % nanos_per_second == 0 ? 2 * nanos_per_second : 20'000'000;
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return now.count() - stamp.changed_nanos <= tick_nanos;
}

void check_stamp(const SourceFile& file) {
  if (file.storage->stamp_now(file.path) != file.stamp) throw_file_changed(file);
}

void check_not_torn(const SourceFile& file) {
  if (!file.storage->reads_listed_version()) check_stamp(file);
}

}  // namespace

void throw_file_changed(const SourceFile& file) {
  throw InvalidInputError(fmt::format("{} changed while it was being read", file.name),
                          "run again once it is complete; a file whose name ends in .tmp is left alone until renamed");
}

std::string describe_unfinished_file(const SourceFile& file) { return file.name + ": a program is still writing it"; }

std::string SourceFile::place(std::uint64_t line) const {
  const bool has_lines = format != FileFormat::xlsx && format != FileFormat::parquet;
  return line == 0 ? name : fmt::format("{}, {} {}", name, has_lines ? "line" : "row", line);
}

std::unique_ptr<ObjectReader> SourceFile::open() const {
  if (is_being_written) throw InvalidInputError(describe_unfinished_file(*this), "run again once it is complete");
  std::unique_ptr<ObjectReader> opened = storage->open(path);
  if (!opened) throw_file_changed(*this);
  return opened;
}

FileContent hash_file(const SourceFile& file, Cancellation& cancellation) {
  constexpr std::uint64_t piece_bytes = 256 << 10;
  FileContent content{.stamp = file.stamp,
                      .racy = !file.storage->reads_listed_version() && is_racy(file.stamp),
                      .inode = file.storage->identity(file.path).inode};
  const std::unique_ptr<ObjectReader> opened = file.open();
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  ByteBuffer piece;
  try {
    for (std::uint64_t offset = 0; offset < file.stamp.size_bytes; offset += piece_bytes) {
      cancellation.check();
      const std::size_t count = std::min(piece_bytes, file.stamp.size_bytes - offset);
      opened->read(offset, count, piece.room(count));
      XXH3_128bits_update(&state, piece.data(), count);
    }
  } catch (const CorruptDataError&) {
    throw_file_changed(file);
  }
  check_not_torn(file);
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  store_big_endian(hash.high64, content.hash.data());
  store_big_endian(hash.low64, content.hash.data() + 8);
  return content;
}

void read_unchanged(const SourceFile& file, FileContent& content, Cancellation& cancellation,
                    const std::function<void()>& read) {
  try {
    read();
  } catch (const std::exception&) {
    if (!file.is_being_written) check_stamp(file);
    throw;
  }
  check_not_torn(file);
  if (!content.racy) return;
  const FileContent after = hash_file(file, cancellation);
  if (after.hash != content.hash) throw_file_changed(file);
  content = after;
}

}  // namespace lakelet
