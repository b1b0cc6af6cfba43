#include "index/run.h"

namespace lakelet {

bool Segment::is_plausible() const {
  // Each inner block but the last of its level has at least two children.
  constexpr unsigned most_levels = 64;
  return height <= most_levels && filter.size_bytes % sizeof(std::uint64_t) == 0 &&
         (!row_id_base || floor.empty() || floor.size() >= sizeof(RowId));
}

void Segment::resolve_row_ids(RowId base) {
  if (!row_id_base) return;
  row_id_base = resolve_row_id(*row_id_base, base);
  if (!floor.empty()) store_big_endian(resolve_row_id(row_id_of(floor), base), &floor.end()[-8]);
}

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

Checksum Run::identity() const {
  ByteBuffer parts;
  for (const Segment& segment : segments) {
    parts.append_fixed(segment.root.checksum);
    parts.append_fixed(segment.row_id_base.value_or(0));
    parts.append_sized(segment.floor);
  }
  return checksum(parts.view());
}

void Run::append(const Run& next, const Bytes& floor) {
  const std::size_t first = segments.size();
  segments.insert(segments.end(), next.segments.begin(), next.segments.end());
  if (first != 0) segments[first].floor = floor;
}

}  // namespace lakelet
