#include "store/side_by_side.h"

#include "base/concurrency/threads.h"

namespace lakelet {

void send_side_by_side(std::size_t count, const std::function<void(std::size_t)>& request, std::size_t at_once) {
  if (count == 1) return request(0);
  // The threads learn of a cancellation through this thread's CallScope.
  Cancellation never(nullptr);
  Threads(at_once).for_each(count, never, request);
}

}  // namespace lakelet
