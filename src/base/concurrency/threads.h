// The threads that a lake's calls share for their own work. Work that finds none spare runs on the caller's, so nothing
// ever waits in a queue.
#pragma once

#include <atomic>
#include <functional>
#include <future>

#include "base/concurrency/cancellation.h"

namespace lakelet {

/// Thread-safe.
class Threads {
 public:
  /// The caller's own counts as one.
  explicit Threads(std::size_t count) : count_(count), spare_(count - 1) {}

  std::size_t count() const { return count_; }
  bool has_spare() const { return spare_ != 0; }

  /// Calls `work` with each number below `count`, and throws what the lowest one that failed threw.
  void for_each(std::size_t count, Cancellation& cancellation, const std::function<void(std::size_t)>& work);

 private:
  friend class Job;

  bool try_take();

  std::size_t count_;
  std::atomic<std::size_t> spare_;
};

/// Work that goes on beside its owner. The destructor waits for it, so declare it after all that the work uses.
class Job {
 public:
  Job(Threads& threads, Cancellation& cancellation) : threads_(threads), cancellation_(cancellation) {}

  /// Waits for the work before. With no thread spare, it returns false and does not call `work`.
  bool try_start(const std::function<void()>& work);
  /// With no thread spare, it does the work itself.
  void start(const std::function<void()>& work) {
    if (!try_start(work)) work();
  }
  /// Throws what the work threw.
  void wait();

 private:
  Threads& threads_;
  Cancellation& cancellation_;
  std::future<void> running_;
};

}  // namespace lakelet
