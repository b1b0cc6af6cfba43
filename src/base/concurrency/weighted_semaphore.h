// A semaphore whose permits are taken several at a time, by threads whose calls may be cancelled while they wait.
#pragma once

#include <condition_variable>
#include <mutex>

namespace lakelet {

class WeightedSemaphore {
 public:
  /// Holds its permits for as long as it lives.
  class Permits {
   public:
    /// Waits until `count` are free, which must not exceed the total. Throws CancelledError; see CallScope.
    Permits(WeightedSemaphore& semaphore, std::size_t count);
    Permits(const Permits&) = delete;
    Permits& operator=(const Permits&) = delete;
    ~Permits();

   private:
    WeightedSemaphore& semaphore_;
    std::size_t count_;
  };

  explicit WeightedSemaphore(std::size_t total) : free_(total) {}

 private:
  bool try_take_soon(std::size_t count);

  std::mutex mutex_;
  std::condition_variable freed_;
  std::size_t free_;
};

}  // namespace lakelet
