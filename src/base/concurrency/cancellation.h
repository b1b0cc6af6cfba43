// The token that every long loop of one call polls.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

namespace lakelet {

class Cancellation {
 public:
  /// Can cancel the part of the call that runs while it lives. The call goes on afterwards, unless the user has
  /// cancelled it too. Watches do not nest, and all the part's threads must have ended before its watch does.
  class Watch {
   public:
    /// `should_stop` is asked at each poll on this thread, until it answers true.
    Watch(Cancellation& cancellation, std::function<bool()> should_stop);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

    bool has_stopped() const { return cancellation_.is_part_stopped_; }

   private:
    Cancellation& cancellation_;
  };

  /// `should_cancel` may be empty. It is asked only on the caller's thread, where Python handles its signals.
  explicit Cancellation(std::function<bool()> should_cancel);

  /// Makes this thread the caller's, as a stream must, since any thread may read its next rows.
  void move_to_this_thread() { caller_ = std::this_thread::get_id(); }
  /// Begins another call of a transaction on this thread, and forgets that an earlier one was cancelled.
  void begin_call() {
    move_to_this_thread();
    requested_ = false;
  }

  /// `requested` and `check`, which throws CancelledError, work on any thread and are cheap enough for once a chunk.
  bool requested();
  void check();

  /// Like `check`, but calls `should_cancel` even if it has just done so. Use it just before a commit.
  void check_now();

 private:
  std::function<bool()> should_cancel_;
  std::atomic<std::thread::id> caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point next_question_;
  std::atomic<bool> requested_ = false;
  /// The thread that has a watch, if any. No other touches `should_stop_part_`.
  std::atomic<std::thread::id> watcher_;
  std::function<bool()> should_stop_part_;
  std::atomic<bool> is_part_stopped_ = false;
};

}  // namespace lakelet
