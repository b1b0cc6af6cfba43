// Lets one call at a time into a transaction, a run or a writer.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "lakelet/error.h"

namespace lakelet {

/// A mutex that refuses its own holder, as when the data of a call is made by code that calls again.
class CallLock {
 public:
  void lock() {
    if (holder_ == std::this_thread::get_id()) {
      throw InvalidInputError(
          "a transaction, a run or a writer was called while it was reading the data of another call",
          "read what that data needs beforehand");
    }
    mutex_.lock();
    holder_ = std::this_thread::get_id();
  }

  void unlock() {
    holder_ = std::thread::id();
    mutex_.unlock();
  }

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
};

}  // namespace lakelet
