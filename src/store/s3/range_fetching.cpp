#include "store/s3/range_fetching.h"

#include "base/concurrency/call_scope.h"
#include "store/side_by_side.h"

namespace lakelet {
namespace {

/// The bytes between two ranges that cost less to download than another request does.
constexpr std::uint64_t most_gap_bytes = 96 << 10;
constexpr std::uint64_t most_bytes_in_flight = 16 << 20;
constexpr std::uint64_t bytes_of_a_permit = most_bytes_in_flight / most_requests_at_once;

struct RangeRequest {
  const S3Reader* reader;
  ObjectSpan range;

  std::uint64_t size_bytes() const { return range.end - range.first; }
};

/// Widens the ranges to whole pages, cuts them at the ends of chunks, and sorts them.
std::vector<ObjectSpan> as_pieces_of_chunks(const std::vector<ObjectSpan>& ranges, std::uint64_t object_bytes) {
  std::vector<ObjectSpan> pieces;
  for (const ObjectSpan& range : ranges) {
    if (range.first >= std::min(range.end, object_bytes)) continue;
    const ObjectSpan pages = pages_around(range, object_bytes);
    for (std::uint64_t first = pages.first; first < pages.end; first = pieces.back().end)
      pieces.push_back({first, std::min(pages.end, (first / chunk_bytes + 1) * chunk_bytes)});
  }
  std::ranges::sort(pieces);
  return pieces;
}

void add_requests(const AnnouncedObject& object, std::vector<RangeRequest>& requests) {
  const S3Reader& reader = *object.reader;
  std::uint64_t covered = 0;
  for (ObjectSpan piece : as_pieces_of_chunks(object.ranges, reader.size_bytes())) {
    piece.first = std::max(piece.first, covered);
    covered = std::max(covered, piece.end);
    if (piece.first >= piece.end || reader.holds_pages(piece)) continue;
    ObjectSpan* last = !requests.empty() && requests.back().reader == &reader ? &requests.back().range : nullptr;
    if (last != nullptr && piece.first - last->end <= most_gap_bytes &&
        piece.first / chunk_bytes == last->first / chunk_bytes) {
      last->end = piece.end;
    } else {
      requests.push_back({&reader, piece});
    }
  }
}

/// How many of the first requests have at most that many bytes together.
std::size_t count_within(const std::vector<RangeRequest>& requests, std::uint64_t most_bytes) {
  std::size_t count = 0;
  for (std::uint64_t bytes = 0; count < requests.size(); ++count) {
    bytes += requests[count].size_bytes();
    if (bytes > most_bytes) break;
  }
  return count;
}

}  // namespace

void fetch_ranges(S3ReadContext& context, const std::vector<AnnouncedObject>& objects) {
  std::vector<RangeRequest> requests;
  for (const AnnouncedObject& object : objects) add_requests(object, requests);
  // Any more could push the first out of the cache before they are read.
  const std::uint64_t capacity_bytes = context.disk ? context.disk->capacity_bytes() : S3ReadContext::memory_bytes;
  requests.resize(count_within(requests, capacity_bytes / 4));
  if (requests.empty()) return;
  // With the largest first, no later requests that are under way together have more bytes than the first have.
  std::ranges::stable_sort(requests, std::greater(), &RangeRequest::size_bytes);
  const auto send = [&](std::size_t number) {
    if (CallScope::is_cancelled()) throw_cancelled();
    requests[number].reader->prefetch_pages(requests[number].range);
  };
  const std::size_t at_once = std::min(count_within(requests, most_bytes_in_flight), most_requests_at_once);
  std::uint64_t bytes_at_once = 0;
  for (const RangeRequest& request : std::span(requests).first(at_once)) bytes_at_once += request.size_bytes();
  const WeightedSemaphore::Permits permits(context.fetching,
                                           std::max<std::size_t>(at_once, bytes_at_once / bytes_of_a_permit));
  send_side_by_side(requests.size(), send, at_once);
}

}  // namespace lakelet
