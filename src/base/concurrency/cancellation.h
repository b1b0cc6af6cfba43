// The token that every long loop of one call polls.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

namespace lakelet {

class Cancellation {
 public:
  /// `should_cancel` may be empty. It is asked only on the constructing thread, where Python handles its signals.
  explicit Cancellation(std::function<bool()> should_cancel);

  /// `requested` and `check`, which throws CancelledError, work on any thread and are cheap enough for once a chunk.
  bool requested();
  void check();

  /// Like `check`, but calls `should_cancel` even if it has just done so. Use it just before a commit.
  void check_now();

 private:
  std::function<bool()> should_cancel_;
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_question_;
  std::atomic<bool> requested_ = false;
};

}  // namespace lakelet
