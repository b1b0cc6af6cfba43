#include "store/s3/chunk_cache.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/checksum.h"
#include "lakelet/error.h"
#include "store/file.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t subfolders = 64;
constexpr std::size_t stored_page_bytes = cache_page_bytes + sizeof(Checksum);
constexpr std::string_view extension = ".chunk";
constexpr std::string_view sparse_extension = ".sparse.chunk";
constexpr std::uint64_t least_charge_bytes = 64 << 10;

Checksum place_of(const ChunkName& chunk) { return checksum(chunk.object) + chunk.number; }

/// The checksum depends on the page's position, so that a page in the wrong place fails it.
Checksum page_checksum(Checksum place, std::size_t page, ByteView bytes) {
  return checksum(bytes) + (place * (2 * page + 1)) + page;
}

/// Counting small files as larger bounds their number, and so the time that it takes to go through them.
std::uint64_t charge_for(std::uint64_t size_bytes) { return std::max(size_bytes, least_charge_bytes); }

/// A sparse file is charged in steps, so that room need not be made for each of its pages.
std::uint64_t sparse_charge_for(const struct stat& status) {
  constexpr std::uint64_t stat_block_bytes = 512;
  return (static_cast<std::uint64_t>(status.st_blocks) * stat_block_bytes / least_charge_bytes + 1) *
         least_charge_bytes;
}

/// Gives the pages that start at `offset` in their chunk, each followed by its checksum.
ByteBuffer with_page_checksums(const ChunkName& chunk, std::size_t offset, ByteView bytes) {
  ByteBuffer stored;
  const Checksum place = place_of(chunk);
  for (std::size_t done = 0; done < bytes.size(); done += cache_page_bytes) {
    const ByteView page = bytes.substr(done, cache_page_bytes);
    stored.append(page);
    stored.append_fixed(page_checksum(place, (offset + done) / cache_page_bytes, page));
  }
  return stored;
}

void mark_as_read(const File& file) {
  constexpr std::time_t grain_seconds = 60;
  struct stat status{};
  if (fstat(file.descriptor(), &status) == 0 && std::time(nullptr) - status.st_mtime > grain_seconds) {
    futimens(file.descriptor(), nullptr);
  }
}

}  // namespace

std::string ChunkCache::subfolder_of(const ChunkName& chunk) const {
  return fmt::format("{}/{:02x}", folder_, place_of(chunk) % subfolders);
}

std::string ChunkCache::path_of(const ChunkName& chunk) const {
  const auto name =
      fingerprint(fmt::format("{} {} {} {}", chunk.number, chunk.version.size_bytes, chunk.version.etag, chunk.object));
  return fmt::format("{}/{}{}", subfolder_of(chunk), to_hex({name.data(), name.size()}), extension);
}

std::string ChunkCache::sparse_path_of(const ChunkName& chunk) const {
  std::string path = path_of(chunk);
  return path.replace(path.size() - extension.size(), extension.size(), sparse_extension);
}

bool ChunkCache::holds(const ChunkName& chunk) const { return access(path_of(chunk).c_str(), R_OK) == 0; }

bool ChunkCache::read(const ChunkName& chunk, std::size_t offset, std::size_t size_bytes, char* out) const {
  const std::size_t whole_bytes = std::min(chunk_bytes, chunk.version.size_bytes - (chunk.number * chunk_bytes));
  const std::size_t first_page = offset / cache_page_bytes;
  const std::size_t end_page = (offset + size_bytes + cache_page_bytes - 1) / cache_page_bytes;
  const std::size_t covered_bytes =
      std::min(end_page * cache_page_bytes, whole_bytes) - (first_page * cache_page_bytes);
  const std::size_t stored_bytes = covered_bytes + ((end_page - first_page) * sizeof(Checksum));
  ByteBuffer stored;
  try {
    std::optional<File> whole = File::open(path_of(chunk));
    const std::optional<File> file = whole ? std::move(whole) : File::open(sparse_path_of(chunk));
    if (!file) return false;
    file->read(first_page * stored_page_bytes, stored_bytes, stored.extend(stored_bytes));
    mark_as_read(*file);
  } catch (const LakeletError&) {
    return false;
  }
  const Checksum place = place_of(chunk);
  for (std::size_t page = first_page; page < end_page; ++page) {
    ByteView bytes = stored.view().substr((page - first_page) * stored_page_bytes, stored_page_bytes);
    bytes.remove_suffix(sizeof(Checksum));
    if (load<Checksum>(bytes.end()) != page_checksum(place, page, bytes)) return false;
    const std::size_t count = bytes.copy(out, size_bytes, page == first_page ? offset % cache_page_bytes : 0);
    out += count;
    size_bytes -= count;
  }
  return true;
}

// The folder may be a user's, so only files with our extension are ever deleted.
void ChunkCache::make_room(const std::string& subfolder, std::uint64_t size_bytes) const {
  std::vector<std::tuple<std::time_t, long, std::string, std::uint64_t>> files;
  std::uint64_t total_bytes = charge_for(size_bytes);
  for (const fs::directory_entry& entry : fs::directory_iterator(subfolder)) {
    struct stat status{};
    if (!entry.path().native().ends_with(extension) || stat(entry.path().c_str(), &status) != 0) continue;
    const std::uint64_t charge = entry.path().native().ends_with(sparse_extension)
                                     ? sparse_charge_for(status)
                                     : charge_for(static_cast<std::uint64_t>(status.st_size));
    files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, entry.path(), charge);
    total_bytes += charge;
  }
  std::ranges::sort(files);
  for (const auto& [seconds, nanoseconds, path, charge] : files) {
    if (total_bytes <= capacity_bytes_ / subfolders) return;
    unlink(path.c_str());
    total_bytes -= charge;
  }
}

void ChunkCache::make_subfolder(const std::string& subfolder) const {
  // It holds the lake's rows, which are not for the machine's other users.
  if (mkdir(subfolder.c_str(), 0700) == 0 || errno != ENOENT) return;
  fs::create_directories(folder_);
  mkdir(subfolder.c_str(), 0700);
}

bool ChunkCache::keep(const ChunkName& chunk, ByteView bytes) const {
  const ByteBuffer stored = with_page_checksums(chunk, 0, bytes);
  const std::string subfolder = subfolder_of(chunk);
  const std::string tmp_file = fmt::format("{}/{}{}", subfolder, environment_.new_id(), extension);
  try {
    make_subfolder(subfolder);
    unlink(sparse_path_of(chunk).c_str());
    make_room(subfolder, stored.size());
    std::optional<File> file = File::create(tmp_file);
    if (!file) return false;
    file->append(stored.view());
    fs::rename(tmp_file, path_of(chunk));
    return true;
  } catch (const std::runtime_error&) {
    unlink(tmp_file.c_str());
    return false;
  }
}

bool ChunkCache::keep_pages(const ChunkName& chunk, std::size_t offset, ByteView bytes) const {
  const ByteBuffer stored = with_page_checksums(chunk, offset, bytes);
  const std::string subfolder = subfolder_of(chunk);
  try {
    make_subfolder(subfolder);
    const File file = File::open_or_create(sparse_path_of(chunk));
    struct stat before{};
    struct stat after{};
    const auto place = static_cast<off_t>(offset / cache_page_bytes * stored_page_bytes);
    if (fstat(file.descriptor(), &before) != 0 ||
        pwrite(file.descriptor(), stored.data(), stored.size(), place) != std::ssize(stored.view()) ||
        fstat(file.descriptor(), &after) != 0) {
      return false;
    }
    if (before.st_size == 0 || sparse_charge_for(after) > sparse_charge_for(before)) make_room(subfolder, 0);
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

void ChunkCache::rename(const ChunkName& chunk, const ObjectVersion& version) const {
  std::error_code ignored;
  fs::rename(path_of(chunk), path_of({chunk.object, version, chunk.number}), ignored);
}

void ChunkCache::drop(const std::string& object, const ObjectVersion& version) const {
  for (std::uint64_t n = 0; n * chunk_bytes < version.size_bytes; ++n) {
    unlink(path_of({object, version, n}).c_str());
    unlink(sparse_path_of({object, version, n}).c_str());
  }
}

}  // namespace lakelet
