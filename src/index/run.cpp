#include "index/run.h"

namespace lakelet {

std::uint64_t Run::size_bytes() const {
  std::uint64_t total = 0;
  for (const Segment& segment : segments) total += segment.extent.size_bytes;
  return total;
}

std::uint64_t Run::entries() const {
  std::uint64_t total = 0;
  for (const Segment& segment : segments) total += segment.entries;
  return total;
}

}  // namespace lakelet
