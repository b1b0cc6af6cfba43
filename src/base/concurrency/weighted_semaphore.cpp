#include "base/concurrency/weighted_semaphore.h"

#include "base/concurrency/call_scope.h"

namespace lakelet {

bool WeightedSemaphore::try_take_soon(std::size_t count) {
  std::unique_lock lock(mutex_);
  if (!freed_.wait_for(lock, poll_interval, [&] { return free_ >= count; })) return false;
  free_ -= count;
  return true;
}

WeightedSemaphore::Permits::Permits(WeightedSemaphore& semaphore, std::size_t count)
    : semaphore_(semaphore), count_(count) {
  while (!semaphore.try_take_soon(count)) {
    if (CallScope::is_cancelled()) throw_cancelled();
  }
}

WeightedSemaphore::Permits::~Permits() {
  const std::scoped_lock lock(semaphore_.mutex_);
  semaphore_.free_ += count_;
  semaphore_.freed_.notify_all();
}

}  // namespace lakelet
