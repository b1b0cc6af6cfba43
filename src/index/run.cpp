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

std::uint64_t Run::retractions() const {
  std::uint64_t total = 0;
  for (const Segment& segment : segments) total += segment.retractions;
  return total;
}

void Run::append(const Run& next, const Bytes& floor) {
  const std::size_t first = segments.size();
  segments.insert(segments.end(), next.segments.begin(), next.segments.end());
  if (first != 0) segments[first].floor = floor;
}

}  // namespace lakelet
