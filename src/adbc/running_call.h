// Says which call a cancellation concerns. Each call has a flag of its own, which also covers the reading of its
// result, so that cancelling one statement leaves the results of the others readable.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

namespace lakelet::adbc {

/// Thread-safe.
class RunningCall {
 public:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  /// Begins a call that no earlier `cancel` concerns.
  Flag begin() {
    Flag fresh = std::make_shared<std::atomic<bool>>(false);
    resume(fresh);
    return fresh;
  }
  void resume(Flag flag) {
    const std::scoped_lock lock(mutex_);
    flag_ = std::move(flag);
  }

  Flag flag() const {
    const std::scoped_lock lock(mutex_);
    return flag_;
  }
  void cancel() const { *flag() = true; }
  bool is_cancelled() const { return *flag(); }

 private:
  mutable std::mutex mutex_;
  Flag flag_ = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace lakelet::adbc
