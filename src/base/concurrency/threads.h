// The threads that a lake's calls share for their own work. Each starts when it is first needed and ends with the lake.
// Work that finds none spare runs on the caller's thread, so nothing ever waits in a queue.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "base/concurrency/cancellation.h"

namespace lakelet {

class Job;

/// Thread-safe. The destructor joins the threads, so a forked child, which has none of them, must not run it.
class Threads {
 public:
  /// `count` includes the caller's own thread.
  explicit Threads(std::size_t count) : count_(count), spare_(static_cast<std::ptrdiff_t>(count) - 1) {}

  std::size_t count() const { return count_; }
  bool has_spare() const { return spare_ > 0; }
  /// Calls `work` with each number below `count`, and throws what the lowest one that failed threw.
  void for_each(std::size_t count, Cancellation& cancellation, const std::function<void(std::size_t)>& work);

 private:
  friend class Job;

  bool try_assign(Job& job);
  void serve(const std::stop_token& stop);

  std::size_t count_;
  /// A caller that only waits for its jobs lends its own place, and this may be negative once it has taken that back.
  std::atomic<std::ptrdiff_t> spare_;
  std::mutex mutex_;
  std::size_t busy_ = 0;
  /// The jobs that no thread has picked up yet. There is an idle thread for each.
  std::vector<Job*> assigned_;
  std::condition_variable_any job_assigned_;
  std::condition_variable job_ended_;
  std::vector<std::jthread> threads_;
};

/// Work that goes on beside its owner. The destructor waits for it, so declare it after all that the work uses.
class Job {
 public:
  Job(Threads& threads, Cancellation& cancellation) : threads_(threads), cancellation_(cancellation) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { join(); }

  /// Waits for the previous work, then starts `work` on a spare thread. Returns false, without calling it, if none is.
  bool try_start(const std::function<void()>& work);
  /// Like `try_start`, but does the work on this thread if none is spare.
  void start(const std::function<void()>& work) {
    if (!try_start(work)) work();
  }
  /// Waits for the work to end, and throws what it threw.
  void wait();

 private:
  friend class Threads;

  void join();

  Threads& threads_;
  Cancellation& cancellation_;
  /// Set from the start of the work until the owner has waited for it.
  std::function<void()> work_;
  /// Guarded by the mutex of `threads_`.
  bool is_running_ = false;
  std::exception_ptr error_;
};

}  // namespace lakelet
