#include "connectors/files/source_file.h"

#include <xxhash.h>

#include "lakelet/error.h"
#include "store/file.h"

namespace lakelet {
namespace {

constexpr std::int64_t nanos_per_second = 1'000'000'000;

std::int64_t nanos_of(const timespec& time) { return (time.tv_sec * nanos_per_second) + time.tv_nsec; }

// The kernel stamps files from a clock that moves every 10 ms at worst. FAT and some network file systems keep only
// whole seconds, or even ones.
bool is_racy(const FileStamp& stamp) {
  const std::int64_t tick_nanos = stamp.changed_nanos % nanos_per_second == 0 ? 2 * nanos_per_second : 20'000'000;
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  return now.count() - stamp.changed_nanos <= tick_nanos;
}

void check_stamp(const SourceFile& file) {
  struct stat status{};
  if (stat(file.path.c_str(), &status) != 0 || FileStamp::of(status) != file.stamp) throw_file_changed(file);
}

}  // namespace

FileStamp FileStamp::of(const struct stat& status) {
  return {static_cast<std::uint64_t>(status.st_size), nanos_of(status.st_mtim), nanos_of(status.st_ctim)};
}

std::string SourceFile::place(std::uint64_t line) const {
  return line == 0 ? name : fmt::format("{}, {} {}", name, format == FileFormat::parquet ? "row" : "line", line);
}

void throw_file_changed(const SourceFile& file) {
  throw InvalidInputError(fmt::format("{} changed while it was being read", file.name),
                          "run again once it is complete; a file whose name ends in .tmp is left alone until renamed");
}

FileContent hash_file(const SourceFile& file, Cancellation& cancellation) {
  constexpr std::uint64_t piece_bytes = 256 << 10;
  FileContent content{.stamp = file.stamp, .racy = is_racy(file.stamp)};
  const std::optional<File> opened = File::open(file.path);
  if (!opened) throw_file_changed(file);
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
  check_stamp(file);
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
    check_stamp(file);
    throw;
  }
  check_stamp(file);
  if (!content.racy) return;
  const FileContent after = hash_file(file, cancellation);
  if (after.hash != content.hash) throw_file_changed(file);
  content = after;
}

}  // namespace lakelet
