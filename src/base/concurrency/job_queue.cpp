#include "base/concurrency/job_queue.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/concurrency/call_scope.h"
#include "lakelet/error.h"

namespace lakelet {

bool JobQueue::add(const std::string& name, std::function<void()> job) {
  const std::scoped_lock lock(state_->mutex);
  if (std::ranges::any_of(state_->waiting, [&](const auto& waiting) { return waiting.first == name; })) return false;
  if (state_->is_running) {
    state_->waiting.emplace_back(name, std::move(job));
  } else {
    std::thread(run, state_, std::move(job)).detach();
    state_->is_running = true;
  }
  return true;
}

void JobQueue::run(const std::shared_ptr<State>& state, std::function<void()> job) {
  while (true) {
    std::exchange(job, nullptr)();
    const std::scoped_lock lock(state->mutex);
    if (state->waiting.empty()) {
      state->is_running = false;
      state->became_idle.notify_all();
      return;
    }
    job = std::move(state->waiting.front().second);
    state->waiting.pop_front();
  }
}

void JobQueue::wait_until_idle() {
  const auto becomes_idle = [&] {
    std::unique_lock lock(state_->mutex);
    return state_->became_idle.wait_for(lock, poll_interval, [&] { return !state_->is_running; });
  };
  while (!becomes_idle()) {
    if (CallScope::is_cancelled()) throw CancelledError("cancelled", "the maintenance goes on in the background");
  }
}

}  // namespace lakelet
