// A lock for a mutex whose holder may be waiting for the store. Only the thread that made a call can ask whether to
// cancel it, so that thread must not sleep in a plain lock behind a request that has stalled.
#pragma once

#include <pthread.h>

#include <mutex>

namespace lakelet {

/// Throws CancelledError if this thread's call gives up first; see CallScope.
class CancellableLock {
 public:
  explicit CancellableLock(std::mutex& mutex) : CancellableLock(mutex.native_handle()) {}
  explicit CancellableLock(std::recursive_mutex& mutex) : CancellableLock(mutex.native_handle()) {}
  CancellableLock(const CancellableLock&) = delete;
  CancellableLock& operator=(const CancellableLock&) = delete;
  ~CancellableLock();

 private:
  explicit CancellableLock(pthread_mutex_t* mutex);

  pthread_mutex_t* mutex_;
  /// The lock that this thread took before, and still holds.
  const CancellableLock* outer_;
};

}  // namespace lakelet
