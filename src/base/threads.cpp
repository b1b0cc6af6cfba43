#include "base/threads.h"

#include <deque>
#include <vector>

namespace lakelet {

bool Threads::try_take() {
  std::size_t spare = spare_;
  while (spare != 0 && !spare_.compare_exchange_weak(spare, spare - 1)) {
  }
  return spare != 0;
}

void Threads::for_each(std::size_t count, Cancellation& cancellation, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::exception_ptr> errors(count);
  const auto take_one = [&] {
    const std::size_t number = next++;
    if (number >= count) return false;
    try {
      work(number);
    } catch (...) {
      errors[number] = std::current_exception();
      next = count;
    }
    return true;
  };
  const auto take_all = [&] {
    while (take_one()) {
    }
  };
  std::deque<Job> jobs;
  // A thread that is busy at first may come free later.
  do {
    while (next + jobs.size() + 1 < count && has_spare()) {
      if (!jobs.emplace_back(*this, cancellation).try_start(take_all)) break;
    }
  } while (take_one());
  for (Job& job : jobs) job.wait();
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

bool Job::try_start(const std::function<void()>& work) {
  wait();
  if (!threads_.try_take()) return false;
  const auto give_back = [](Threads* threads) { ++threads->spare_; };
  std::unique_ptr<Threads, decltype(give_back)> taken(&threads_);
  try {
    running_ = std::async(std::launch::async, [work, taken = std::move(taken)]() mutable {
      const auto held = std::move(taken);
      work();
    });
  } catch (const std::system_error&) {
    return false;  // The system has no thread to give.
  }
  return true;
}

void Job::wait() {
  if (!running_.valid()) return;
  // Only the caller's thread can ask whether to cancel. The work sees the answer.
  while (running_.wait_for(std::chrono::milliseconds(10)) != std::future_status::ready) cancellation_.requested();
  running_.get();
}

}  // namespace lakelet
