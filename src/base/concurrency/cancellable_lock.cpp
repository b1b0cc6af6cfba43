#include "base/concurrency/cancellable_lock.h"

#include "base/concurrency/call_scope.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

thread_local const CancellableLock* last_taken = nullptr;

/// std::timed_mutex is this same call, but the mutexes are also locked where no one can give up.
bool lock_within(pthread_mutex_t* mutex, std::chrono::nanoseconds time) {
  const auto end = std::chrono::system_clock::now().time_since_epoch() + time;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(end);
  const timespec deadline{seconds.count(), (end - seconds).count()};
  return pthread_mutex_timedlock(mutex, &deadline) == 0;
}

}  // namespace

CancellableLock::CancellableLock(pthread_mutex_t* mutex) : mutex_(mutex), outer_(last_taken) {
  if (pthread_mutex_trylock(mutex) != 0) {
    // Python runs its signal handlers when it is asked whether to cancel, which may be under this very mutex.
    for (const CancellableLock* held = outer_; held != nullptr; held = held->outer_) {
      if (held->mutex_ != mutex) continue;
      throw InvalidInputError("a lake was called from within one of its own calls, which is waiting for the store",
                              "let a signal handler or should_cancel set a flag, and call the lake afterwards");
    }
    while (!lock_within(mutex, poll_interval)) {
      if (CallScope::must_give_up()) throw_cancelled();
    }
  }
  last_taken = this;
}

CancellableLock::~CancellableLock() {
  last_taken = outer_;
  pthread_mutex_unlock(mutex_);
}

}  // namespace lakelet
