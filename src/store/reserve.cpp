#include "store/reserve.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

namespace lakelet {
namespace {

constexpr off_t block_bytes = 4096;

/// Gives -1 unless the address is the path of a file that this process may write.
int open_local(const std::string& address) {
  return address.starts_with('/') ? open(address.c_str(), O_WRONLY | O_CLOEXEC) : -1;
}

off_t allocated_bytes(int descriptor) {
  constexpr off_t unit_bytes = 512;
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? status.st_blocks * unit_bytes : 0;
}

}  // namespace

void hold_reserve(const std::string& address, std::uint64_t checkpoint_bytes) noexcept {
  // An expiry and a fence may each bring a checkpoint, besides the one that the expiry needs.
  constexpr off_t least_bytes = 256 << 10;
  const int descriptor = open_local(address);
  if (descriptor < 0) return;
  const off_t held = allocated_bytes(descriptor);
  for (off_t wanted = least_bytes + 3 * static_cast<off_t>(checkpoint_bytes); wanted > held && wanted > block_bytes;
       wanted -= wanted / 4) {
    if (fallocate(descriptor, FALLOC_FL_KEEP_SIZE, 0, wanted) == 0 || (errno != ENOSPC && errno != EDQUOT)) break;
  }
  close(descriptor);
}

bool release_reserve(const std::string& address) noexcept {
  const int descriptor = open_local(address);
  if (descriptor < 0) return false;
  const off_t held = allocated_bytes(descriptor);
  // Truncating a file to its own size frees the blocks past its end.
  const off_t size_bytes = lseek(descriptor, 0, SEEK_END);
  const bool has_freed = size_bytes > 0 && ftruncate(descriptor, size_bytes) == 0 && allocated_bytes(descriptor) < held;
  close(descriptor);
  return has_freed;
}

}  // namespace lakelet
