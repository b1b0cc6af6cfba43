// Runs jobs one after another on a thread that exists only while there are any. It cannot use a lake's `Threads`: these
// jobs wait their turn, run even if the lake has one thread, and may end the lake, which joins those threads.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <string>

namespace lakelet {

/// Thread-safe. A job may own the queue's owner, so the thread outlives it if need be.
class JobQueue {
 public:
  /// Returns false, and adds nothing, if a job of that name has yet to start. A job must not throw.
  bool add(const std::string& name, std::function<void()> job);
  void wait_until_idle();

 private:
  struct State {
    std::mutex mutex;
    std::condition_variable became_idle;
    bool is_running = false;
    std::deque<std::pair<std::string, std::function<void()>>> waiting;
  };

  static void run(const std::shared_ptr<State>& state, std::function<void()> job);

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace lakelet
